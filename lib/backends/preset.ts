import claude from '../../config/backends/claude.json' with { type: 'json' };
import codex from '../../config/backends/codex.json' with { type: 'json' };
import gemini from '../../config/backends/gemini.json' with { type: 'json' };
import opencode from '../../config/backends/opencode.json' with { type: 'json' };

/** Holds when every fact of `when` does; `!fact` is its negation. docs/backends.md lists facts and `{placeholders}`. */
export interface Layer {
  when?: string[];
  /** A sentence for the user when the session opens, and one that keeps it from opening. */
  notice?: string;
  refusal?: string;
  /** Repeated for each MCP server, with the facts and placeholders of that server. */
  eachServer?: boolean;
  args?: string[];
  /** An object is sent as JSON, merged over the JSON that the variable already holds. */
  env?: Record<string, unknown>;
  /** Written in the scratch folder: a list as lines, an object as JSON, added to the user's file if any. */
  files?: Record<string, unknown>;
  /** More parameters of `session/new`. */
  session?: Record<string, unknown>;
  /** Session options to set, by id. */
  options?: Record<string, string>;
  api?: OwnApi;
  /** Set where the process keeps something that `keeps` cannot name, so that a spare's process is never used. */
  startsAnew?: boolean;
}

/** An HTTP API that the backend serves beside ACP. Every request carries `query`. */
export interface OwnApi {
  url: string;
  auth: string;
  query: Record<string, string>;
  /** The path of its server-sent events, which signals see as `{event}`. */
  feed: string;
  /** A spare gets these paths, to have the backend do what it would put off until the first prompt. */
  warmUps?: string[];
  /** Where its sessions are, and the change that each is sent once it is open. */
  sessions: string;
  sessionPatch?: object;
}

/** Recognises a notification, a stray line or an event of the feed by regular expressions on dotted paths. */
export interface Signal {
  match: Record<string, string>;
  /** `error` is evidence, in case the prompt fails; `failed` fails it, unless another request is `spent`. */
  means: 'retry' | 'error' | 'failed' | 'spent';
  /** With dotted paths as `{placeholders}`. */
  text?: string;
  /** For `spent`: dotted paths to what one model request took. */
  tokens?: string;
  cost?: string;
}

/** A stand-in for the backend's own folder, so that its settings can differ from the user's without an edit. */
export interface HomeOverlay {
  when?: string[];
  /** The user's folder, and its stand-in in the scratch folder, which links to each entry that is not left out. */
  from: string;
  to: string;
  without: string[];
  /** Folders of state that must outlive the stand-in, so they are made in the user's folder if they are missing. */
  lasting?: string[];
  /** A file that it replaces, link and all, when it refreshes its login. */
  renamedLogin?: string;
  /** More links, each to the first of its files that exists. */
  links?: Record<string, string[]>;
}

/** Holds if one of its files exists, or its pattern is in one or in `NAME=value`. */
export interface Fact {
  pattern?: string;
  files: string[];
  variables?: string[];
}

/** How an ACP agent behaves, and how to make it behave. An agent with no preset has none of this. */
export interface Behaviour {
  login?: string;
  /** Whether a missing login shows only in `auth/status`. */
  checksLogin?: boolean;
  /** A regular expression on the error of a start that collided with another, and is worth repeating. */
  startCollision?: string;
  reportsCost?: boolean;
  /** Whether its total of tokens leaves out those spent on thinking. */
  omitsThoughtTokens?: boolean;
  /** Without it, `_session/steering` is used if the agent offers it. */
  steering?: 'second-prompt' | 'at-permission';
  /** Whether a refusal cancels the prompt, since only a new one gets the reason into the next model request. */
  cancelsToRefuse?: boolean;
  /** What a cancel erases from its memory. The default is steering text that the model has not read yet. */
  cancelErases?: 'nothing' | 'turn';
  /** Whether the layers set the thinking level, for want of a session option. */
  thinkingByLayers?: boolean;
  /** Read by mu for `{instructions}`: in each folder, the first group of which a file exists. */
  instructionFiles?: string[][];
  /** Files of the repository that it rewrites when a session opens. */
  rewrites?: string[];
  /** Files and folders that a process reads once: when it starts, and in its warm-up. A change makes a spare's stale. */
  keeps?: { fromStart: string[]; fromWarmUp?: string[] };
  /** Command lines, as regular expressions, of helpers that it starts late and needs for later turns. */
  keepProcesses?: string[];
  /** Dotted paths into a tool call, and a regular expression on its name that captures the MCP server and tool. */
  toolCall?: {
    command?: string;
    mcpServer?: string;
    mcpTool?: string;
    mcpName?: string;
    /** Whether a command may come as the one quoted word that followed `bash -c`. */
    leavesQuotes?: boolean;
  };
  /** More facts for `when`. */
  facts?: Record<string, Fact>;
  /** Facts that are made false where possible, by masking their files, unless the project is trusted. */
  masks?: string[];
  /** Models that it falls back to unasked start with this. They are used only where the fact `hosted` holds. */
  hostedPrefix?: string;
  home?: HomeOverlay;
  signals?: Signal[];
  layers?: Layer[];
}

export interface Preset extends Behaviour {
  program: string;
  args: string[];
  package: string;
  version: string;
  /** The oldest major version of Node that runs it. */
  node: number;
  /** Set where `program` is only an adapter: the command of the agent itself. */
  adapterFor?: string;
}

export const presets = { claude, codex, gemini, opencode } as unknown as Record<string, Preset>;

export function presetOf(name: string): Preset | undefined {
  return Object.hasOwn(presets, name) ? presets[name] : undefined;
}
