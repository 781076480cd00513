import type { SessionUpdate } from '@agentclientprotocol/sdk';
import type { Signal } from '../preset.ts';
import type { BackendEvent } from '../session.ts';
import { fillText, valueAt } from './template.ts';
import type { ToolCalls } from './tool-calls.ts';
import { Usage } from './usage.ts';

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
  /** Codex gives the cause of a failed turn as an ordinary message. */
  lastText = '';
  hasFailed = false;
  private readonly signals: Signal[];
  private readonly tools: ToolCalls;
  private readonly emit: (event: BackendEvent) => void;
  private readonly usage = new Usage();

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
    if (signal.means === 'spent') {
      this.usage.count(valueAt(message, signal.tokens ?? ''), valueAt(message, signal.cost ?? ''));
      this.emitUsage();
    }
    if (signal.text) this.lastError = fillText(signal.text, message).trim();
    if (signal.means === 'retry') this.emit({ type: 'retry', text: this.lastError });
    if (signal.means === 'failed') this.hasFailed = true;
    return true;
  }

  update(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
      case 'agent_thought_chunk':
        if (update.content.type !== 'text' || !update.content.text) return;
        this.lastText = update.content.text;
        this.emit({
          type: update.sessionUpdate === 'agent_message_chunk' ? 'text' : 'thought',
          text: update.content.text,
        });
        return;
      case 'tool_call':
      case 'tool_call_update':
        // An afterthought must not make a finished call look stuck.
        if (update.sessionUpdate !== 'tool_call' && !update.status && !this.tools.isOpen(update.toolCallId)) return;
        if (update.status === 'completed' || update.status === 'failed') this.usage.nextRequest();
        this.lastError = '';
        this.emit(this.tools.toEvent(update));
        return;
      case 'usage_update':
        this.usage.update(update);
        this.emitUsage();
    }
  }

  startRound(): void {
    this.lastError = '';
    this.lastText = '';
    this.hasFailed = false;
  }

  endRound(replies: unknown[]): void {
    for (const event of this.tools.abandon()) this.emit(event);
    this.usage.endRound(replies);
    this.emitUsage();
  }

  private emitUsage(): void {
    const event = this.usage.toEvent();
    if (event) this.emit(event);
  }
}
