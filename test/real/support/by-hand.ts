// Runs a backend's own command line, as its user would without mu.
import { join } from 'node:path';
import { execa } from 'execa';
import { adapterFolder } from '../../../lib/backends/locate.ts';
import type { RealBackend } from './agents.ts';
import { cache } from './install.ts';

const claudePackage = `node_modules/@anthropic-ai/claude-agent-sdk-${process.platform}-${process.arch}`;
const commands = {
  claude: [join(adapterFolder(cache, 'claude'), claudePackage, 'claude'), '-p'],
  codex: ['codex', 'exec'],
  gemini: ['gemini', '--yolo', '-p'],
  opencode: ['opencode', 'run'],
};

export function runByHand(name: RealBackend, prompt: string, cwd: string, env: object) {
  const [program, ...args] = commands[name];
  return execa(program, [...args, prompt], { cwd, env: { ...env, PWD: cwd }, extendEnv: false, stdin: 'ignore' });
}
