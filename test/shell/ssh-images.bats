# bats file_tags=system
load ssh-helpers

@test "an image goes to the host, with a task and with a resume" {
  local hello='{"agentCapabilities":{"promptCapabilities":{"image":true}}}' log=$root/a/home/prompts
  local agent="node, $checkout/test/support/scripted-agent.js, '--hello=$hello'"
  MU_HOME=$root/a/mu configure "  seeing: {acp: [$agent], env: {SCRIPTED_LOG: $log}}" 'confinement: off'
  printf '\211PNG\r\n\032\n\0first' >"$root/first" && printf '\377\330\377\0second' >"$root/second"
  mu delegate "match the design" --on a --model seeing --context "$root/first"
  mu resume a:1 "and this one" --context - <"$root/second"
  sent() { jq -rs "map(select(.type == \"prompt\"))[$1].images[-1] | .mimeType + .data" "$log"; }
  [ "$(sent 0)" = "image/png$(base64 <"$root/first")" ]
  [ "$(sent 1)" = "image/jpeg$(base64 <"$root/second")" ]
}
