// A throwaway HOME, MU_HOME and repository, in which a test runs the built `mu` as a user would.
import { execFileSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  watch,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { cleanPath } from './clean-path.js';

export const checkout = resolve(import.meta.dirname, '../..');
export const launcher = join(checkout, 'bin/mu.js');
export const scriptedAgent = resolve(import.meta.dirname, 'scripted-agent.js');

export const scripted = (...flags) => ({ acp: [process.execPath, scriptedAgent, ...flags] });

/** A task that the scripted agent carries out step by step. */
export const doing = (...steps) => `Change the code as follows.\n@do ${JSON.stringify(steps)}`;

/** For a command that commits. */
export const git = 'git -c user.name=test -c user.email=test@localhost';

/** Delegates to a shell command, which must complete, and gives its result. */
export const runCommand = async (box, command, ...flags) =>
  (await box.json(['delegate', 'fix it', '--exec', command, ...flags]))[0];

export const parseLines = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** Resolves with the first truthy value of `look`, which runs at each change in the folders. */
export function until(folders, look) {
  return new Promise<any>((resolveWith, reject) => {
    const watchers = [folders].flat().map((folder) => watch(folder, check));
    function check() {
      try {
        const value = look();
        if (!value) return;
        resolveWith(value);
      } catch (error) {
        reject(error);
      }
      for (const watcher of watchers) watcher.close();
    }
    check();
  });
}

/** The live processes whose command line or environment has this text, but for those whose environment matches `unless`. */
export function processesWith(text, unless?: RegExp) {
  return readdirSync('/proc')
    .filter((pid) => /^\d+$/.test(pid) && Number(pid) !== process.pid)
    .flatMap((pid) => {
      try {
        const [command, env] = ['cmdline', 'environ'].map((file) => readFileSync(`/proc/${pid}/${file}`, 'utf8'));
        if (unless?.test(env)) return [];
        const line = command.replaceAll('\0', ' ');
        return line.includes(text) || env.includes(text) ? [{ pid: Number(pid), command: line }] : [];
      } catch {
        return [];
      }
    });
}

const defaultConfig = {
  model: 'scripted',
  backends: { scripted: scripted('--steering'), unsteerable: scripted() },
  spares: { idle: 0 },
};

/**
 * `files` are committed; null makes a plain folder. `without` takes programs off the PATH. `cleanUp` registers the
 * end, which shuts mu down and asserts that no process of the sandbox is left.
 */
export function sandbox({
  config = {},
  files = { 'a.txt': 'one\n' } as object | null,
  env: moreEnv = {},
  without = [] as string[],
  homeName = 'mu',
  cleanUp = onTestFinished,
} = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'mu-test-')));
  const [repo, home, userHome, signals] = ['repo', homeName, 'home', 'signals'].map((name) => join(root, name));
  for (const folder of [repo, home, userHome, signals]) mkdirSync(folder, { recursive: true });
  const env = {
    PATH: cleanPath(without),
    HOME: userHome,
    MU_HOME: home,
    TMUX_TMPDIR: root,
    LANG: 'C.UTF-8',
    GIT_CONFIG_NOSYSTEM: '1',
    SIGNALS: signals,
    SCRIPTED_LOG: join(signals, 'scripted.jsonl'),
    ...moreEnv,
  };
  const readIfThere = (path) => (existsSync(path) ? readFileSync(path, 'utf8') : undefined);

  const box = {
    ...{ root, repo, home, env, signals },

    /** Runs mu with no terminal. It never rejects, and can be killed. */
    mu: (args, { program = launcher, ...options }: any = {}): any =>
      execa(process.execPath, [program, ...args.map(String)], {
        cwd: repo,
        extendEnv: false,
        reject: false,
        input: '',
        ...options,
        env: { ...env, ...options.env },
      }),

    /** Runs mu with `--json`, asserts its exit code, and gives the objects. */
    async json(args, { exitCode = 0, ...options }: any = {}) {
      const result = await box.mu([...args, '--json'], options);
      expect(result.exitCode, `mu ${args[0]}: ${result.stderr}\n${result.stdout}`).toBe(exitCode);
      return parseLines(result.stdout);
    },

    git: (...args) =>
      execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@localhost', ...args], {
        cwd: repo,
        env,
        encoding: 'utf8',
        stdio: 'pipe',
      }),

    write(path, content) {
      mkdirSync(dirname(resolve(repo, path)), { recursive: true });
      writeFileSync(resolve(repo, path), content);
      return resolve(repo, path);
    },
    read: (path) => readIfThere(resolve(repo, path)),

    configure(settings) {
      const backends = { ...defaultConfig.backends, ...settings.backends };
      box.write(join(home, 'config.yaml'), stringify({ ...defaultConfig, ...settings, backends }));
    },

    /** Files in $SIGNALS are how a test and its agents wait for each other. */
    signalPath: (name) => join(signals, name),
    signal: (name) => box.write(join(signals, name), ''),
    signalled: (name) => until(signals, () => existsSync(join(signals, name))),
    /** For a shell command: `command` blocks until the test calls `open`. */
    gate(name) {
      const fifo = join(signals, name);
      execFileSync('mkfifo', [fifo]);
      return { command: `read -r _ < ${fifo}`, open: () => execa('sh', ['-c', `echo > ${fifo}`]) };
    },

    /** What the scripted agents were sent. */
    scriptedLog: () => parseLines(readIfThere(env.SCRIPTED_LOG) ?? ''),
    whenScripted: (matches) => until(signals, () => box.scriptedLog().find(matches)),

    /** The agent's stored record, once it matches. */
    async whenAgent(id, matches) {
      const folder = join(home, 'agents');
      await until(home, () => existsSync(folder));
      await until(folder, () => existsSync(join(folder, String(id))));
      return until(join(folder, String(id)), () => {
        const record = JSON.parse(readIfThere(join(folder, String(id), 'state.json')) ?? 'null');
        return record && (typeof matches === 'string' ? record.state === matches : matches(record)) && record;
      });
    },

    // Another test's sandbox names this one's sockets, in order to cover them.
    processes: () => processesWith(`${root}/`, new RegExp(`(^|\0)HOME=(?!${root}/)[^\0]*/mu-test-`)),
    /** As a power cut would. They are stopped first, so that none can start another. */
    async killAll() {
      for (let found = box.processes(); found.length > 0; found = box.processes())
        for (const signal of ['-STOP', '-KILL'])
          await execa('kill', [signal, ...found.map(({ pid }) => String(pid))], { reject: false });
    },
    supervisorPid: () => box.processes().find(({ command }) => command.includes('supervisor.cjs'))?.pid as number,
  };

  box.configure(config);
  if (files) {
    for (const [path, content] of Object.entries(files)) box.write(path, content);
    box.git('init', '-q', '-b', 'main');
    box.git('add', '-A');
    box.git('commit', '-q', '--allow-empty', '-m', 'Start');
  }
  cleanUp(async () => {
    await box.mu(['shutdown'], { cwd: root });
    const left = box.processes();
    const log = readIfThere(join(home, 'supervisor/log')) ?? '';
    for (const { pid } of left) await execa('kill', ['-9', String(pid)], { reject: false });
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
    expect(left).toEqual([]);
    expect(log).toBe('');
  });
  return box;
}
