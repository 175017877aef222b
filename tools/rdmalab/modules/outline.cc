// SPDX-License-Identifier: GPL-2.0
// No parser of C would do: it would need the kernel's headers and flags, and would then see only
// one configuration. Telling where a statement begins takes no knowledge of types.

#include "modules/outline.h"

#include "base/pattern.h"
#include "modules/tokens.h"

namespace rdmalab {
namespace {

constexpr const char* kPragmas = R"(#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wunknown-warning-option"
#pragma GCC diagnostic ignored "-Wdangling-else"
#pragma GCC diagnostic ignored "-Wdeclaration-after-statement"
#pragma GCC diagnostic ignored "-Wimplicit-fallthrough"
#pragma GCC diagnostic ignored "-Wmisleading-indentation"
#pragma GCC diagnostic ignored "-Wswitch-unreachable"
)";
constexpr const char* kCounter =
    "#define LAB_COUNT(n) ({ extern unsigned int lab_counts[]; ++((volatile unsigned int "
    "*)lab_counts)[n]; })\n";

class Scanner {
 public:
  explicit Scanner(const std::string& text) : tokens_(tokens_of(text)) {
    for (const Token& token : tokens_) outline.tokens[token.line].push_back(token.text);
    for (; at_ < tokens_.size(); ++at_) {
      if (token().in_directive) {
        read_directive();
      } else if (state_.depth == 0) {
        read_outside();
      } else if (state_.expects == Expects::kRest) {
        read_rest();
      } else {
        read_start();
      }
    }
    std::erase_if(outline.functions, [](const auto& function) { return function.lines.empty(); });
  }

  Outline outline;

 private:
  enum class Expects { kStatement, kBody, kRest };
  struct State {
    unsigned depth = 0;  // of blocks
    int nesting = 0;     // of all other brackets
    Expects expects = Expects::kStatement;
    size_t first = 0;  // the token that begins this statement or declaration
    size_t name = 0;   // of what may become a function
    size_t place = 0;
    bool is_code = false, has_value = false, may_control = false;
    std::vector<unsigned> loops = {};  // the depths at which a "do" waits for its "while"
  };
  struct Conditional {
    State before;
    bool leaves_body;  // some branch ends where a body is to come
  };

  const Token& token() const { return tokens_[at_]; }
  const Token& ahead(size_t count) const {
    size_t index = at_;
    while (count > 0 && index + 1 < tokens_.size())
      count -= tokens_[++index].in_directive ? 0U : 1U;
    return tokens_[index];
  }
  std::map<unsigned, Outline::Line>& lines() { return outline.functions.back().lines; }

  void nest() {
    if (is_one_of(token().text, {"(", "[", "{"})) ++state_.nesting;
    if (is_one_of(token().text, {")", "]", "}"})) state_.nesting = std::max(state_.nesting - 1, 0);
  }

  // Each branch of a conditional is read from the same state.
  void read_directive() {
    const size_t start = at_;
    while (at_ + 1 < tokens_.size() && tokens_[at_ + 1].in_directive &&
           !tokens_[at_ + 1].begins_directive)
      ++at_;
    const std::string kind = at_ > start ? tokens_[start + 1].text : "";
    if (kind == "define" && at_ > start + 1) {
      Outline::Macro& macro = outline.macros.emplace_back(Outline::Macro{tokens_[start + 2].text});
      for (size_t i = start; i <= at_; ++i) macro.lines.insert(tokens_[i].line);
    } else if (state_.depth > 0) {
      waiting_.push_back(token().line);
    }
    const bool wants_body = state_.expects == Expects::kBody;
    if (kind.starts_with("if")) conditionals_.push_back({state_, wants_body});
    if (conditionals_.empty()) return;
    if (kind.starts_with("el")) {
      conditionals_.back().leaves_body = wants_body;
      state_ = conditionals_.back().before;
    } else if (kind == "endif") {
      if (conditionals_.back().leaves_body && state_.expects == Expects::kStatement)
        state_.expects = Expects::kBody;
      conditionals_.pop_back();
    }
  }

  void read_outside() {
    static const Pattern kAnnotation("^__(.*(acquires|releases|must_.*hold)|attribute|aligned)");
    const std::string& word = token().text;
    if (state_.nesting > 0) return nest();
    if (word == "{" && !state_.has_value && state_.name > state_.first &&
        tokens_[at_ - 1].text == ")")
      return begin_function();
    if (word == ";") state_ = {.first = at_};
    if (word == "=") state_.has_value = true;
    if (is_word_part(word[0]) && ahead(1).text == "(" && !kAnnotation.matches(word))
      state_.name = at_;
    // As after a macro that needs no semicolon
    if (is_one_of(word, {"struct", "union", "enum"})) state_.name = 0;
    nest();
  }

  void begin_function() {
    std::string name = tokens_[state_.name].text;
    // Such as UVERBS_HANDLER(UVERBS_METHOD_CQ_CREATE)
    if (std::ranges::none_of(name, islower)) name += "(" + tokens_[state_.name + 2].text + ")";
    outline.functions.push_back({name});
    waiting_.clear();
    for (size_t i = state_.first + 1; i <= at_; ++i) {
      if (!tokens_[i].in_directive && tokens_[i].line + 1 >= tokens_[state_.name].line)
        waiting_.push_back(tokens_[i].line);
    }
    state_ = {.depth = 1};
    // The first statement may have a label, or be left out by the configuration.
    add_place(token().offset + 1, Outline::Place::kStatement);
    end_waiting();
  }

  void add_place(size_t offset, Outline::Place::Form form) {
    state_.place = outline.places.size();
    outline.places.push_back({offset, form});
  }

  // A line belongs to the first code on it.
  void add_line(unsigned number, bool is_code) {
    const auto [line, is_new] =
        lines().try_emplace(number, Outline::Line{state_.place, is_code, state_.place});
    if (!is_new && !line->second.is_code && (is_code || labels_.erase(number) > 0))
      line->second = {state_.place, is_code, line->second.place_before};
  }

  void end_waiting() {
    for (const unsigned line : std::exchange(waiting_, {})) add_line(line, false);
  }

  // Before a label or the end of a block. Nothing may come between "fallthrough" and its label.
  void add_gap() {
    if (state_.expects != Expects::kStatement || tokens_[state_.first].text == "fallthrough")
      return;
    add_place(token().offset, Outline::Place::kStatement);
    add_line(token().line, false);
  }

  bool is_declaration() const {
    const std::string& word = token().text;
    if (word == "static") return true;
    if (!is_word_part(word[0]) || is_one_of(word, {"return", "goto", "do", "asm", "__asm__"}) ||
        (!is_word_part(ahead(1).text[0]) && (ahead(1).text != "*" || ahead(2).text == "=")))
      return false;
    size_t end = at_;
    while (end + 1 < tokens_.size() && !is_one_of(tokens_[end].text, {";", "="})) ++end;
    return tokens_[end].text == ";";
  }

  void read_start() {
    const std::string& word = token().text;
    if (word == "}") {
      add_gap();
      end_waiting();
      state_.expects = Expects::kStatement;
      state_.first = at_;
      if (--state_.depth == 0) state_ = {.first = at_};
    } else if (word == "case" || (is_word_part(word[0]) && ahead(1).text == ":")) {
      add_gap();
      labels_.insert(token().line);
      waiting_.push_back(token().line);
      while (at_ + 1 < tokens_.size() && token().text != ":") ++at_;
      state_.first = at_;
    } else if (is_one_of(word, {"{", ";", "else"})) {
      waiting_.push_back(token().line);
      if (word == "{") ++state_.depth;
      state_.expects = word == "else" ? Expects::kBody : Expects::kStatement;
    } else {
      begin_statement();
    }
  }

  void add_call() {
    if (!state_.is_code || !is_word_part(token().text[0]) || ahead(1).text != "(") return;
    size_t end = at_;
    for (int open = 0; end + 1 < tokens_.size() && (open > 0 || end == at_);) {
      const std::string& next = tokens_[++end].text;
      open += next == "(" ? 1 : next == ")" ? -1 : 0;
    }
    outline.functions.back().calls.push_back(
        {token().text, token().line, token().offset, tokens_[end].offset + 1, state_.place});
  }

  void begin_statement() {
    const std::string& word = token().text;
    const bool is_body = state_.expects == Expects::kBody;
    const bool ends_loop =
        word == "while" && !is_body && !state_.loops.empty() && state_.loops.back() == state_.depth;
    if (ends_loop) {
      state_.loops.pop_back();
      add_place(ahead(1).offset + 1, Outline::Place::kCondition);
    } else if (word != "__label__") {
      add_place(token().offset, is_body ? Outline::Place::kBody : Outline::Place::kStatement);
    }
    state_.first = at_;
    state_.is_code = !is_declaration();
    state_.may_control = !ends_loop && word != "return" && ahead(1).text == "(";
    add_line(token().line, state_.is_code);
    add_call();
    end_waiting();
    state_.expects = word == "do" ? Expects::kBody : Expects::kRest;
    if (word == "do") state_.loops.push_back(state_.depth);
    nest();
  }

  // At the end of the brackets after a statement's first word. That may be a macro for a loop.
  bool has_body() const {
    const std::string& word = tokens_[state_.first].text;
    const Token& next = ahead(1);
    return is_one_of(word, {"if", "for", "while", "switch"}) || next.text == "{" ||
           (next.line > token().line && (is_word_part(next.text[0]) || contains(word, "each")) &&
            !contains(word, "typeof"));
  }

  void read_rest() {
    const std::string& word = token().text;
    if (state_.nesting == 0 && word == "}") {
      state_.expects = Expects::kStatement;
      return read_start();
    }
    add_line(token().line, state_.is_code);
    add_call();
    nest();
    if (state_.nesting > 0) return;
    if (word == ";") state_.expects = Expects::kStatement;
    if (std::exchange(state_.may_control, false) && has_body()) state_.expects = Expects::kBody;
  }

  const std::vector<Token> tokens_;
  size_t at_ = 0;
  State state_;
  std::vector<Conditional> conditionals_;
  std::vector<unsigned> waiting_;  // lines without code, which go with the next place
  std::set<unsigned> labels_;
};

}  // namespace

std::vector<Outline::Use> Outline::uses_of_data() const {
  // As in "static int count;", or in "static DEFINE_MUTEX(lock);"
  static const Pattern kVariable(R"(^static ([^(=[]* (\w+) [;=[]|\w+ \( (\w+)))");
  std::set<std::string> variables;
  for (const auto& [line, words] : tokens) {
    if (const Strings found = kVariable.find(join(words, " ")); !found.empty())
      variables.insert(found[2] + found[3]);
  }
  std::vector<Use> uses;
  for (const Function& function : functions) {
    for (const auto& [line, place] : function.lines) {
      const Strings words = tokens.contains(line) ? tokens.at(line) : Strings();
      for (size_t i = 0; i < words.size(); ++i) {
        if (variables.contains(words[i]) || (i > 0 && is_one_of(words[i - 1], {".", "->"})))
          uses.push_back({words[i], function.name, line});
      }
    }
  }
  return uses;
}

Outline outline_of(const std::string& text) {
  // So that a token comes before the first declaration, as before all others
  Outline outline = Scanner(";" + text).outline;
  Strings& first = outline.tokens.at(1);
  first.erase(first.begin());
  if (first.empty()) outline.tokens.erase(1);
  for (Outline::Place& place : outline.places) --place.offset;
  for (Outline::Function& function : outline.functions) {
    for (Outline::Call& call : function.calls) --call.offset, --call.end;
  }
  return outline;
}

std::string insertion(Outline::Place::Form form, const std::string& expression) {
  constexpr std::array kForms = {"{}; ", "if ({}, 0) {{}} else ", "{}, "};
  return fmt::format(fmt::runtime(kForms.at(form)), expression);
}

std::string with_insertions(const std::string& text, const std::string& prologue,
                            const std::multimap<size_t, std::string>& insertions) {
  std::string all = kPragmas + prologue + "#line 1\n";
  size_t done = text.starts_with("\xef\xbb\xbf") ? 3 : 0;
  for (const auto& [offset, more] : insertions) {
    all += text.substr(done, offset - done) + more;
    done = offset;
  }
  return all + text.substr(done);
}

std::string with_counters(const std::string& text, const Outline& outline,
                          const std::set<size_t>& places, size_t first) {
  std::multimap<size_t, std::string> counters;
  for (const size_t place : places) {
    const auto [offset, form] = outline.places.at(place);
    counters.emplace(offset, insertion(form, fmt::format("LAB_COUNT({})", first + place)));
  }
  return with_insertions(text, kCounter, counters);
}

}  // namespace rdmalab
