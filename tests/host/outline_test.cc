// SPDX-License-Identifier: GPL-2.0
// Counters in C's text, judged by the compiler.

#include "modules/outline.h"

#include "host/tool.h"

namespace rdmalab {
namespace {

// A comment "=N" says how often its line runs. `trace` shows any change of meaning.
const std::string kAwkwardProgram = R"(#include <stdio.h>
#define for_each_digit(i) for (i = 0; i < 3; i++)
#define fallthrough __attribute__((__fallthrough__))
#define HANDLER(name) name##_handler
#define __releases(lock)
struct pair { int a, b; };
static const struct pair table[] = { { 1, 2 }, { .a = 3 } };
static void trace(const char *text) { fputs(text, stdout); }
static int
HANDLER(one)(int x) __releases(lock)
{
	struct pair local = {	/* =4 */
		.a = x,
	};
	int i;

	if (x == 1)		/* =4 */
		return -1;	/* =1 */
	else if (x == 2)	/* =3 */
		goto out;	/* =1 */
	if (x)
		if (x > 5)	/* =1 */
			trace("never { ; ");	/* =0 */
		else
			trace("dangling ");	/* =1 */
	for_each_digit(i)
		trace("digit ");	/* =6 */
	do
		i--;		/* =6 */
	while (i > 0);		/* =6 */
	do {
		if (++i == 1)	/* =4 */
			continue;	/* =2 */
	} while (i < 2);	/* =4 */
	switch (x) {
	case 0:
		trace("zero ");	/* =1 */
		fallthrough;
	case 3: trace("three ");	/* =2 */
		break;
	default:
		trace("other ");	/* =0 */
	}
	if (x == 3)
#ifdef NOT_SET
		trace("set ");	/* =0 */
#else
		trace("unset ");	/* =1 */
#endif
#ifdef NOT_SET
	if (x) {
#else
	if (!x) {
#endif
		local = (struct pair){ ({ int y = '}'; y; }), 0 };	/* =1 */
	}
	if (x == 0)
inner:		trace("label ");
	if (x < 0)
		goto inner;	/* =0 */
out:
	return local.a + table[0].a;	/* =3 */
}
void run(void)
{
	for (int x = 0; x < 4; x++)
		printf("%d\n", one_handler(x));	/* =4 */
}
)";

class Counters : public WithFolder {
 protected:
  // Its output, and then each counter on a line.
  Strings run(const std::string& text, size_t counters) const {
    write("main.c",
          fmt::format("#include <stdio.h>\nunsigned int lab_counts[{0} + 1];\n"
                      "void run(void);\nint main(void) {{ run(); for (int i = 0; i < {0}; "
                      "i++) printf(\"%u\\n\", lab_counts[i]); }}\n",
                      counters));
    write("awkward.c", text);
    output_of({.argv = words("gcc -O2 -Wall -Wno-dangling-else -Wno-misleading-indentation "
                             "-Wdeclaration-after-statement -Werror main.c awkward.c"),
               .cwd = folder});
    return lines(output_of({{folder / "a.out"}}));
  }
};

TEST_F(Counters, CountEachStatementAndChangeNoMeaning) {
  const Outline outline = outline_of(kAwkwardProgram);
  std::set<size_t> all;
  for (size_t place = 0; place < outline.places.size(); ++place) all.insert(place);
  const Strings plain = run(kAwkwardProgram, 0);

  const Strings counted = run(with_counters(kAwkwardProgram, outline, all, 0), all.size());

  ASSERT_EQ(counted.size(), plain.size() + all.size());
  EXPECT_TRUE(std::equal(plain.begin(), plain.end(), counted.begin()));
  std::map<unsigned, std::string> wanted, seen;
  unsigned number = 0;
  for (const std::string& line : lines(kAwkwardProgram)) {
    ++number;
    if (contains(line, "/* =")) wanted[number] = text_between(line, "/* =", " ");
  }
  for (const auto& function : outline.functions) {
    for (const auto& [at, line] : function.lines) {
      if (wanted.contains(at) && line.is_code) seen[at] = counted.at(plain.size() + line.place);
    }
  }
  EXPECT_EQ(seen, wanted);
  EXPECT_THAT(each(outline.functions, &Outline::Function::name),
              testing::ElementsAre("trace", "HANDLER(one)", "run"));
}

TEST(Outline, KnowsWhichMembersAndVariablesOfItsFileAFunctionUses) {
  const Outline outline = outline_of(R"(static int count;
static DEFINE_MUTEX(lock);
static int take(struct thing *it)
{
	int own = count;
	mutex_lock(&lock);
	return take(it->next) + own; /* it->other */
}
)");
  Strings uses;
  for (const auto& [name, function, line] : outline.uses_of_data())
    uses.push_back(fmt::format("{} {} {}", function, line, name));

  EXPECT_THAT(uses, testing::ElementsAre("take 5 count", "take 6 lock", "take 7 next"));
}

TEST(Outline, EndsOnAnyPartOfAFile) {
  for (size_t size = 0; size < kAwkwardProgram.size(); size += 3) {
    for (const std::string& part :
         {kAwkwardProgram.substr(0, size), kAwkwardProgram.substr(size)}) {
      const Outline outline = outline_of(part);

      EXPECT_TRUE(std::ranges::is_sorted(outline.places, {}, &Outline::Place::offset));
      EXPECT_TRUE(outline.places.empty() || outline.places.back().offset <= part.size());
    }
  }
}

}  // namespace
}  // namespace rdmalab
