import type { SessionUpdate } from '@agentclientprotocol/sdk';
import type { Signal } from '../preset.ts';
import type { BackendEvent } from '../session.ts';
import { fillText, valueAt } from './template.ts';
import type { ToolCalls } from './tool-calls.ts';

interface Meter {
  usedPercent?: number;
  resetsAt?: string;
}

function quotaEvent(params: unknown): BackendEvent | undefined {
  const pools = valueAt(params, 'pools');
  const meters: Meter[] = Array.isArray(pools) ? pools.flatMap((pool) => pool?.meters ?? []) : [];
  const [fullest] = meters.sort((a, b) => (b.usedPercent ?? -1) - (a.usedPercent ?? -1));
  if (typeof fullest?.usedPercent !== 'number') return undefined;
  return { type: 'quota', percentLeft: Math.max(0, 100 - fullest.usedPercent), resetsAt: fullest.resetsAt ?? null };
}

/** Turns what an agent sends into events, and notes the errors that its reply to a prompt may leave out. */
export class Observer {
  lastError = '';
  hasFailed = false;
  private readonly signals: Signal[];
  private readonly tools: ToolCalls;
  private readonly emit: (event: BackendEvent) => void;
  private earlierTokens = 0;
  /** Until the agent gives its own figure: the sum of the context sizes of its requests. */
  private estimate = 0;
  private contextSize = 0;
  private costUsd: number | null = null;

  constructor(signals: Signal[], tools: ToolCalls, emit: (event: BackendEvent) => void) {
    this.signals = signals;
    this.tools = tools;
    this.emit = emit;
  }

  /** Whether the raw message was dealt with here. */
  intercept(message: object): boolean {
    const quota = valueAt(message, 'method') === 'quota/status_update' && quotaEvent(valueAt(message, 'params'));
    if (quota) this.emit(quota);
    const signal = this.signals.find(({ match }) =>
      Object.entries(match).every(([path, pattern]) => new RegExp(pattern).test(String(valueAt(message, path) ?? ''))),
    );
    if (!signal) return Boolean(quota);
    const text = fillText(signal.text ?? '', message).trim();
    if (text) this.lastError = text;
    if (signal.means === 'retry') this.emit({ type: 'retry', text });
    if (signal.means === 'failed') this.hasFailed = true;
    return true;
  }

  update(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
      case 'agent_thought_chunk':
        if (update.content.type !== 'text' || !update.content.text) return;
        this.emit({
          type: update.sessionUpdate === 'agent_message_chunk' ? 'text' : 'thought',
          text: update.content.text,
        });
        return;
      case 'tool_call':
      case 'tool_call_update':
        this.emit(this.tools.toEvent(update));
        return;
      case 'usage_update':
        if (update.used !== this.contextSize) this.estimate += update.used;
        this.contextSize = update.used;
        if (update.cost?.currency === 'USD') this.costUsd = update.cost.amount;
        this.emitUsage();
    }
  }

  startRound(): void {
    this.lastError = '';
    this.hasFailed = false;
  }

  /** Prompts that were merged into one round all reply with the same usage. */
  endRound(replies: unknown[]): void {
    for (const event of this.tools.abandon()) this.emit(event);
    const reported = new Set(replies.map((reply) => Number(valueAt(reply, 'usage.totalTokens')) || 0));
    this.earlierTokens += [...reported].reduce((sum, tokens) => sum + tokens, 0) || this.estimate;
    this.estimate = 0;
    this.contextSize = 0;
    this.emitUsage();
  }

  private emitUsage(): void {
    const tokens = this.earlierTokens + this.estimate || null;
    if (tokens !== null || this.costUsd !== null) this.emit({ type: 'usage', tokens, costUsd: this.costUsd });
  }
}
