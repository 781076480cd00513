// Walks a command line's syntax tree, following `cd` and variables, and lists the effects of each simple command.
import { type Command, type For, forEachChild, parse, type Redirect, type SyntaxNode } from 'unbash';
import commands from '../../config/commands.json' with { type: 'json' };
import { assign, type Effect, either, isKnown, locate, type Scope, UNKNOWN, unknown } from './effects.ts';
import { findActions } from './find.ts';
import { operandsOf } from './flags.ts';
import { effectsOf } from './programs.ts';
import { anyway, changeFolder, changesWhatRuns, type Outcome, settle } from './shell-state.ts';
import { expandWord } from './words.ts';
import { programName, shellScriptOf, unwrap } from './wrappers.ts';

/** `commands`: the simple command that has the effect, then those that wrap it. A redirection has none. */
export type Step = Effect & { commands: string[] };

const maxNodes = 20_000;
const assignment = /^([A-Za-z_]\w*)\+?=(.*)$/s;

class ShellWalk {
  readonly steps: Step[] = [];
  #nodesLeft = maxNodes;
  #callers: string[] = [];

  #note(effects: Effect[], callers = this.#callers): void {
    this.steps.push(...effects.map((effect) => ({ ...effect, commands: callers })));
  }

  visit(node: SyntaxNode, scope: Scope): Outcome {
    if (--this.#nodesLeft < 0) throw new Error('it is too long');
    switch (node.type) {
      case 'Script':
        if (node.errors?.length) this.#note(unknown(`is not valid shell syntax (${node.errors[0]?.message})`));
        return this.#inOrder(node.commands, scope);
      case 'CompoundList':
        return this.#inOrder(node.commands, scope);
      case 'Statement': {
        const outcome = this.visit(node.command, scope);
        return node.background ? anyway(scope) : outcome;
      }
      case 'AndOr':
        return node.commands.reduce((before, command, index) => {
          const isOr = node.operators[index - 1] === '||';
          const { ok, failed } = this.visit(command, isOr ? before.failed : before.ok);
          return isOr
            ? { ok: either(before.ok, ok), failed }
            : { ok, failed: index ? either(before.failed, failed) : failed };
        }, anyway(scope));
      case 'Pipeline': {
        // zsh runs the last command in the shell itself.
        const outcomes = node.commands.map((command) => this.visit(command, scope));
        return anyway(either(scope, settle(outcomes.at(-1) ?? anyway(scope))));
      }
      case 'Subshell':
      case 'CommandExpansion':
      case 'ProcessSubstitution':
      case 'ArithmeticCommandExpansion': {
        const body = node.type === 'Subshell' ? node.body : node.script;
        if (body) this.visit(body, scope);
        else this.#note(unknown('is nested too deeply to be understood'));
        return anyway(scope);
      }
      case 'Command':
        return this.#command(node, scope);
      case 'For':
        return this.#forLoop(node, scope);
      case 'While':
        return this.#repeat(scope, (start) => this.#children(node, start));
      case 'Redirect':
        this.#redirect(node, scope);
        break;
      case 'Redirected':
        for (const redirect of node.redirects) this.visit(redirect, scope);
        return this.visit(node.command, scope);
      case 'Function':
      case 'Coproc':
      case 'Select':
      case 'ArithmeticFor':
      case 'Transform':
      case 'Unknown':
        this.#note(unknown('uses shell syntax whose effect cannot be foreseen'));
    }
    return anyway(this.#children(node, scope));
  }

  #inOrder(nodes: readonly SyntaxNode[], scope: Scope): Outcome {
    return nodes.reduce((before, node) => this.visit(node, settle(before)), anyway(scope));
  }

  /** Each child may or may not run, as in `if` and `case`. */
  #children(node: SyntaxNode, start: Scope): Scope {
    let scope = start;
    forEachChild(node, (child) => {
      scope = either(scope, settle(this.visit(child, scope)));
    });
    return scope;
  }

  /** Walks a loop's body until it has nothing more to forget. */
  #repeat(start: Scope, body: (scope: Scope) => Scope): Outcome {
    const end = either(start, body(start));
    const isStable = start.folders.includes(UNKNOWN) || end.folders.length === start.folders.length;
    if (isStable && end.variables.size === start.variables.size) return anyway(end);
    return this.#repeat(isStable ? end : { ...end, folders: [UNKNOWN] }, body);
  }

  #forLoop({ name, wordlist, body }: For, scope: Scope): Outcome {
    for (const word of wordlist ?? []) this.visit(word, scope);
    const values = wordlist?.flatMap((word) => expandWord(word, scope)) ?? [UNKNOWN];
    const round = (start: Scope, value: string): Scope =>
      either(start, settle(this.visit(body, this.#set(start, name.value, value))));
    return this.#repeat(scope, (start) => values.reduce(round, start));
  }

  #redirect({ operator, target }: Redirect, scope: Scope): void {
    const words = target ? expandWord(target, scope) : [UNKNOWN];
    const isCopy = operator.endsWith('&') && words.every((word) => /^(\d+|-)$/.test(word));
    if (operator !== '<' && !isCopy) this.#note([{ kind: 'write', paths: locate(words, scope) }], []);
    else if (words.some((word) => /^\/dev\/(tcp|udp)\//.test(word))) this.#note(unknown('uses the network'), []);
  }

  #set(scope: Scope, name: string, value: string): Scope {
    if (changesWhatRuns(name, value)) this.#note(unknown(`sets ${name}, which can change what runs`));
    return assign(scope, name, value);
  }

  #command(node: Command, scope: Scope): Outcome {
    this.#children(node, scope);
    const prefix = node.prefix.filter((item) => item.type === 'Assignment');
    const words = [...prefix, ...(node.name ? [node.name] : []), ...node.args].flatMap((item) => {
      if (item.type === 'Word') return expandWord(item, scope);
      const { value, append, index } = item;
      const [text, ...more] = value.type === 'Word' && !append && !index ? expandWord(value, scope, true) : [];
      return `${item.name}=${text === undefined || more.length ? UNKNOWN : text}`;
    });
    return this.#run(words, scope);
  }

  #run(words: string[], scope: Scope): Outcome {
    const callers = this.#callers;
    this.#callers = [words.join(' '), ...callers];
    const outcome = this.#dispatch(words, scope);
    this.#callers = callers;
    return outcome;
  }

  #dispatch(words: string[], scope: Scope): Outcome {
    const [program, ...args] = words;
    if (program === undefined) return anyway(scope);
    const [, name, value = ''] = assignment.exec(program) ?? [];
    if (name) {
      const after = this.#set(scope, name, value);
      if (args.every((word) => assignment.test(word))) return this.#run(args, after);
      // The variable lasts for this one command.
      const { folders } = settle(this.#run(args, after));
      return anyway({ ...either(scope, after), folders });
    }
    if (program === 'export' && args.every((word) => assignment.test(word))) return this.#run(args, scope);
    if (program === 'cd' || program === 'pushd') return changeFolder(args, scope);
    if (program === 'popd') return changeFolder([], scope);
    if ((program === 'read' || program === 'unset') && args.every((word) => /^(-[rv]|\w*)$/.test(word))) {
      return anyway(operandsOf(args).reduce((before, variable) => this.#set(before, variable, UNKNOWN), scope));
    }
    const script = shellScriptOf(words);
    const inner = unwrap(words, commands.wrappers);
    if (script !== undefined && isKnown(script)) this.visit(parse(script), { ...scope, variables: new Map() });
    // Only some wrappers, such as `command`, leave the shell where their `cd` went.
    else if (inner) return anyway(either(scope, settle(this.#run(inner, scope))));
    else {
      this.#note(effectsOf(words, scope));
      if (programName(program) === 'find') for (const action of findActions(args)) this.#run(action, scope);
    }
    return anyway(scope);
  }
}

export function stepsOf(commandLine: string, cwd: string): Step[] {
  const walk = new ShellWalk();
  walk.visit(parse(commandLine), { folders: [cwd], variables: new Map() });
  return walk.steps;
}
