// Commander's complaints, as one sentence with the cause and the next step.
import type { Command, CommanderError } from 'commander';
import { MuError } from '../os/errors.ts';
import { oneLine } from '../text/plain.ts';
import { suggest } from '../text/suggest.ts';
import type { Definition } from './define.ts';

const nameOf = ({ usage }: Definition): string => usage.replace(/ .*/, '');

/** The command or subcommand that the words led to. */
function reached(command: Command): Command {
  const next = command.commands.find((one) => one.name() === command.args[0]);
  return next ? reached(next) : command;
}

function misplacedOption(message: string, command: Command, all: Definition[]): string | undefined {
  const option = /'(--[\w-]+)/.exec(message)?.[1];
  const takers = all.filter(({ options }) => options?.().some(({ long }) => option && long === option)).map(nameOf);
  const takesText = command.registeredArguments.some((one) => ['text', 'why', 'prompt'].includes(one.name()));
  if (takesText && !message.includes('Did you mean'))
    return `${oneLine(message.replace(/^error: /, ''))}; put quotes around the whole text, or -- before it.`;
  if (takers.length === 0) return undefined;
  return `${command.name()} does not take ${option}; leave it out, or put it after the command that does: ${takers.join(', ')}.`;
}

function strayWord(command: Command, all: Definition[]): string {
  const [first = ''] = command.args;
  if (command.name() === 'chat' && !command.opts().print && all.some((one) => nameOf(one) === first))
    return `Options go after the command; begin with \`mu ${first}\`.`;
  const subcommands = command.commands.map((one) => one.name());
  const meant = suggest(first, subcommands);
  if (meant) return `There is no \`mu ${command.name()} ${oneLine(first, 40)}\`; did you mean ${meant}?`;
  const stray = oneLine(command.args[command.registeredArguments.length] ?? '', 40);
  const next = command.options.some(({ required }) => required) ? 'put quotes around a value with spaces, or ' : '';
  return `"${stray}" is one argument too many; ${next}see --help.`;
}

function explain({ code, message }: CommanderError, command: Command, all: Definition[]): string | undefined {
  if (code === 'commander.unknownOption') return misplacedOption(message, command, all);
  if (code === 'commander.excessArguments') return strayWord(command, all);
  if (code === 'commander.unknownCommand' && /\s/.test(command.args[0] ?? ''))
    return 'A task needs a command before it; use `mu delegate "TASK"`, or `mu -p "PROMPT"`.';
  return undefined;
}

export function misuse(error: CommanderError, program: Command, all: Definition[]): MuError {
  const cause = error.message.replace(/^error: /, '').replace(/\n\((.*)\)/, '. $1');
  const general = cause.includes('Did you mean') ? cause : `${cause.replace(/\.$/, '')}; see --help.`;
  return new MuError('usage', explain(error, reached(program), all) ?? general);
}
