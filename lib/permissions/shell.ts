// Walks a command line's syntax tree, following `cd` and variables, and lists the effects of each simple command.
import { type Command, type For, forEachChild, parse, type Redirect, type SyntaxNode } from 'unbash';
import commands from '../../config/commands.json' with { type: 'json' };
import { assign, type Effect, either, isKnown, locate, type Scope, UNKNOWN, unknown } from './effects.ts';
import { findActions } from './find.ts';
import { operandsOf } from './flags.ts';
import { effectsOf } from './programs.ts';
import { changeFolder, eitherOutcome, type Outcome, objectionToVariable, regardless } from './shell-state.ts';
import { expandWord } from './words.ts';
import { programName, shellScriptOf, unwrap } from './wrappers.ts';

/** `commands`: the simple command that has the effect, then those that wrap it. A redirection has none. */
export type Step = Effect & { commands: string[] };

const maxNodes = 20_000;
const assignment = /^([A-Za-z_]\w*)\+?=(.*)$/s;

const onlyHome = (home?: string): Scope['variables'] => new Map(home ? [['HOME', home]] : []);

class ShellWalk {
  readonly steps: Step[] = [];
  #nodesLeft = maxNodes;
  #callers: string[] = [];

  #record(effects: Effect[], callers = this.#callers): void {
    this.steps.push(...effects.map((effect) => ({ ...effect, commands: callers })));
  }

  visit(node: SyntaxNode, scope: Scope): Outcome {
    if (--this.#nodesLeft < 0) throw new Error('it is too long');
    switch (node.type) {
      case 'Script':
        if (node.errors?.length) this.#record(unknown(`is not valid shell syntax (${node.errors[0]?.message})`));
        return this.#inOrder(node.commands, scope);
      case 'CompoundList':
        return this.#inOrder(node.commands, scope);
      case 'Statement': {
        const outcome = this.visit(node.command, scope);
        return node.background ? regardless(scope) : outcome;
      }
      case 'AndOr':
        return node.commands.reduce((before, command, index) => {
          const isOr = node.operators[index - 1] === '||';
          const { ok, failed } = this.visit(command, isOr ? before.failed : before.ok);
          return isOr
            ? { ok: either(before.ok, ok), failed }
            : { ok, failed: index ? either(before.failed, failed) : failed };
        }, regardless(scope));
      case 'Pipeline': {
        // zsh runs the last command in the shell itself.
        const outcomes = node.commands.map((command) => this.visit(command, scope));
        return regardless(either(scope, eitherOutcome(outcomes.at(-1) ?? regardless(scope))));
      }
      case 'Subshell':
      case 'CommandExpansion':
      case 'ProcessSubstitution':
      case 'ArithmeticCommandExpansion': {
        const body = node.type === 'Subshell' ? node.body : node.script;
        if (body) this.visit(body, scope);
        else this.#record(unknown('is nested too deeply to be understood'));
        return regardless(scope);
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
        this.#record(unknown('uses shell syntax whose effect cannot be foreseen'));
    }
    return regardless(this.#children(node, scope));
  }

  #inOrder(nodes: readonly SyntaxNode[], scope: Scope): Outcome {
    return nodes.reduce((before, node) => this.visit(node, eitherOutcome(before)), regardless(scope));
  }

  /** Each child may or may not run, as in `if` and `case`. */
  #children(node: SyntaxNode, start: Scope): Scope {
    let scope = start;
    forEachChild(node, (child) => {
      scope = either(scope, eitherOutcome(this.visit(child, scope)));
    });
    return scope;
  }

  /** Walks a loop's body until another round would change neither the folders nor the known variables. */
  #repeat(start: Scope, body: (scope: Scope) => Scope): Outcome {
    const end = either(start, body(start));
    const isStable = start.folders.includes(UNKNOWN) || end.folders.length === start.folders.length;
    if (isStable && end.variables.size === start.variables.size) return regardless(end);
    return this.#repeat(isStable ? end : { ...end, folders: [UNKNOWN] }, body);
  }

  #forLoop({ name, wordlist, body }: For, scope: Scope): Outcome {
    for (const word of wordlist ?? []) this.visit(word, scope);
    const values = wordlist?.flatMap((word) => expandWord(word, scope)) ?? [UNKNOWN];
    const round = (start: Scope, value: string): Scope =>
      either(start, eitherOutcome(this.visit(body, this.#set(start, name.value, value))));
    return this.#repeat(scope, (start) => values.reduce(round, start));
  }

  #redirect({ operator, target }: Redirect, scope: Scope): void {
    const words = target ? expandWord(target, scope) : [UNKNOWN];
    const isCopy = operator.endsWith('&') && words.every((word) => /^(\d+|-)$/.test(word));
    const discards = /^&?>[|&]?$/.test(operator) ? 'files' : undefined;
    if (operator !== '<' && !isCopy) this.#record([{ kind: 'write', paths: locate(words, scope), discards }], []);
    else if (words.some((word) => /^\/dev\/(tcp|udp)\//.test(word))) this.#record(unknown('uses the network'), []);
  }

  #set(scope: Scope, name: string, value: string): Scope {
    const objection = objectionToVariable(name, value);
    if (objection) this.#record(unknown(objection));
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
    if (program === undefined) return regardless(scope);
    const [, name, value = ''] = assignment.exec(program) ?? [];
    if (name) {
      const after = this.#set(scope, name, value);
      if (args.every((word) => assignment.test(word))) return this.#run(args, after);
      // The variable lasts for this one command.
      const { folders } = eitherOutcome(this.#run(args, after));
      return regardless({ ...either(scope, after), folders });
    }
    if (program === 'export' && args.every((word) => assignment.test(word))) return this.#run(args, scope);
    if (program === 'cd' || program === 'pushd') return changeFolder(args, scope);
    if (program === 'popd') return changeFolder([], scope);
    if ((program === 'read' || program === 'unset') && args.every((word) => /^(-[rv]|\w*)$/.test(word))) {
      const held = program === 'read' ? UNKNOWN : '';
      return regardless(operandsOf(args).reduce((before, variable) => this.#set(before, variable, held), scope));
    }
    const script = shellScriptOf(words);
    const inner = unwrap(words, commands.wrappers);
    if (script !== undefined && isKnown(script))
      this.visit(parse(script), { ...scope, variables: onlyHome(scope.variables.get('HOME')) });
    // Only some wrappers, such as `command`, leave the shell where their `cd` went.
    else if (inner) return regardless(either(scope, eitherOutcome(this.#run(inner, scope))));
    else {
      this.#record(effectsOf(words, scope));
      if (programName(program) === 'find') for (const action of findActions(args)) this.#run(action, scope);
      // What cannot be vouched for may still show an outward act.
      const unsure = program === 'eval' ? args.join(' ') : script;
      if (unsure) this.visit(parse(unsure), scope);
    }
    return regardless(scope);
  }
}

export function stepsOf(commandLine: string, cwd: string, home?: string): Step[] {
  const walk = new ShellWalk();
  walk.visit(parse(commandLine), { folders: [cwd], variables: onlyHome(home) });
  return walk.steps;
}
