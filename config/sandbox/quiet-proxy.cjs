// Node 22 warns at each start that its support for the sandbox's proxy is experimental, and tests read stderr.
// Older versions refuse `--disable-warning`, so this is preloaded instead.
const { emitWarning } = process;
process.emitWarning = (...args) => (args[1]?.code === 'UNDICI-EHPA' ? undefined : emitWarning.apply(process, args));
process.nextTick(() => {
  process.emitWarning = emitWarning;
});
