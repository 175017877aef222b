# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for rdmalab. The words come from its own help.

_rdmalab() {
	local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} tool=${COMP_WORDS[0]}
	local -a from=(-f)

	if ((COMP_CWORD == 1)); then
		from=(-W "$("$tool" --help | sed -n '/^Subcommands:/,$s/^  \([a-z]*\) .*/\1/p')")
	elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
		[[ $before != -- ]] || from=(-c)
	elif [[ $before == -k || $before == --kernel ]]; then
		from=(-d -W "$("$tool" run --help | sed -n 's/.*--kernel K[ .]*\(.*\), or a .*/\1/p' | tr -d ,)")
	elif [[ $before == --fabric ]]; then
		from=(-W "$("$tool" run --help | sed -n 's/.*--fabric F *//p' | sed 's/ or / /g')")
	elif [[ $word == -* ]]; then
		from=(-W "$("$tool" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^ *\(-.,\)\{0,1\}\(--[a-z-]*\).*/\2/p')")
	fi
	mapfile -t COMPREPLY < <(compgen "${from[@]}" -- "$word")
}
complete -o filenames -F _rdmalab rdmalab
