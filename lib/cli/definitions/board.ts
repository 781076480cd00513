import type { Option } from 'commander';
import { type Definition, flag } from '../define.ts';

const board = () => import('../commands/board.ts');
const following = (): Option[] => [flag('-f, --follow', 'go on until the run ends')];

export const boardCommands: Definition[] = [
  {
    usage: 'board [run]',
    summary: "print a run's notes",
    example: 'mu board --follow --json | jq -r .text',
    options: following,
    load: async () => (await board()).board,
  },
  {
    usage: 'post <text...>',
    summary: 'put a note on a board; - makes one of each line of stdin',
    example: 'mu post --kind dead_end "It is not DNS: lookups take 2 ms"',
    options: () => [
      flag('--run <run>', 'by default your own, or the newest here'),
      flag('--kind <kind>', 'by default finding').choices(['finding', 'dead_end', 'decision', 'blocker']),
    ],
    load: async () => (await import('../commands/post.ts')).post,
  },
  {
    usage: 'inbox',
    summary: 'in a command that is an agent: print and consume its notes',
    example: 'mu inbox --follow --json',
    options: following,
    load: async () => (await board()).inbox,
  },
  {
    usage: 'ledger [run]',
    summary: "print the judge's verdicts, and why a note did or did not reach a bee",
    example: 'mu ledger r3',
    options: following,
    load: async () => (await board()).ledger,
  },
  {
    usage: 'map [run]',
    summary: 'print who sent which notes to whom',
    example: 'mu map r3 --format svg > hive.svg',
    options: () => [flag('--format <format>', 'by default text').choices(['text', 'svg'])],
    load: async () => (await import('../commands/map.ts')).map,
  },
];
