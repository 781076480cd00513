// The scripts hold no commands or options. They ask `mu complete`, so they never go stale.
import { MuError } from '../../util/errors.ts';
import { type CommonOptions, emit } from '../output.ts';

export const scripts: Record<string, string> = {
  bash: String.raw`_mu_hive() {
  local line=$COMP_LINE words value
  # Bash also cuts words at : and =, and replaces only the last piece.
  read -ra words <<<"@{line:0:COMP_POINT}."
  local last=$((@{#words[@]} - 1))
  words[last]=@{words[last]%.}
  local kept=@{words[last]%"$2"}
  COMPREPLY=()
  while IFS=$'\t' read -r value _; do
    case $value in
      :files) compopt -o default 2>/dev/null ;;
      :folders) compopt -o dirnames 2>/dev/null ;;
      *) printf -v value %q "@{value#"$kept"}" && COMPREPLY+=("$value") ;;
    esac
  done < <("$1" complete -- "@{words[@]:1}" 2>/dev/null)
}
complete -F _mu_hive mu mu-hive`,
  zsh: String.raw`#compdef mu mu-hive
_mu_hive() {
  local -a lines=(@{(f)"$($words[1] complete -- "@{(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
  case $lines[1] in
    :files) compset -P '--*='; _files ;;
    :folders) compset -P '--*='; _files -/ ;;
    *) lines=(@{@{lines//:/\\:}/$'\t'/:}); _describe mu lines ;;
  esac
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _mu_hive; else compdef _mu_hive mu mu-hive; fi`,
  fish: String.raw`function __mu_hive_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l lines ($words[1] complete -- $words[2..] "$current" 2>/dev/null)
    switch "$lines[1]"
        case :files
            __fish_complete_path "$current"
        case :folders
            __fish_complete_directories "$current"
        case '*'
            string join \n -- $lines
    end
end
complete -c mu -c mu-hive -f -a '(__mu_hive_complete)'`,
};

export function completion([shell = '']: string[], options: CommonOptions): void {
  if (!Object.hasOwn(scripts, shell))
    throw new MuError('usage', `There is no completion for "${shell}"; name bash, zsh or fish.`);
  // Above, `@{` stands for the shell's `${`, which JavaScript would expand.
  const script = scripts[shell]?.replaceAll('@{', () => '${') ?? '';
  emit(options, [{ shell, script }], () => script);
}
