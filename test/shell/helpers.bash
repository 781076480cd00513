# A throwaway HOME, MU_HOME and repository for each test, with a PATH that has mu and no coding agent.
checkout=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)

setup_sandbox() {
  bats_require_minimum_version 1.5.0
  local path name
  path=$(node "$checkout/test/support/clean-path.js")
  for name in $(compgen -e); do
    case $name in BATS_* | PATH | PWD | TMPDIR) ;; *) unset "$name" ;; esac
  done
  root=$(cd "$BATS_TEST_TMPDIR" && pwd -P)
  mkdir -p "$root"/{bin,home,mu,repo}
  ln -s "$checkout/bin/mu.js" "$root/bin/mu"
  export PATH="$root/bin:$path:$BATS_LIBEXEC" HOME="$root/home" MU_HOME="$root/mu" TMUX_TMPDIR="$root" LANG=C.UTF-8
  export GIT_CONFIG_NOSYSTEM=1
  git config --global user.name test
  git config --global user.email test@localhost
  configure
  cd "$root/repo" || return
  git init -q -b main
  seq 1 20 >a.txt
  git add . && git commit -qm Start
}

# Each argument is a further line of config.yaml.
configure() {
  local agent="node, $checkout/test/support/scripted-agent.js"
  printf '%s\n' 'model: scripted' 'spares: {idle: 0}' 'backends:' \
    "  scripted: {acp: [$agent, --steering]}" "  other: {acp: [$agent]}" "$@" >"$MU_HOME/config.yaml"
}

# A task for the scripted agent, from a JSON array of steps.
doing() {
  printf 'Change the code as follows.\n@do %s' "$1"
}

teardown_sandbox() {
  cd / && mu shutdown >/dev/null
}

setup() { setup_sandbox; }
teardown() { teardown_sandbox; }
