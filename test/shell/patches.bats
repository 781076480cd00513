load helpers

@test "undo takes a patch out, and keeps the user's edits from before and since" {
  sed -i 's/^1$/before/' a.txt
  mu delegate "edit the middle" --exec "sed -i 's/^10$/agent/' a.txt; echo new > new.txt"
  run -0 mu apply 1
  [[ $output == *"mu apply 1 --undo"* ]]
  sed -i 's/^20$/since/' a.txt
  mu apply 1 --undo
  [ "$(sed -n '1p;10p;20p' a.txt | xargs)" = "before 10 since" ]
  [ ! -e new.txt ]
  [[ $(mu ls) == *unapplied* ]]
}

@test "undo is exit 5 once the user has changed the patch's lines" {
  mu delegate "edit the middle" --exec "sed -i 's/^10$/agent/' a.txt" --apply
  sed -i 's/^agent$/mine/' a.txt
  run -5 mu apply 1 --undo
  grep -qx mine a.txt
}

@test "--branch commits only the agent's changes, on the HEAD it started from" {
  start=$(git rev-parse HEAD)
  sed -i 's/^1$/uncommitted/' a.txt
  mu delegate "edit the middle" --exec "sed -i 's/^10$/agent/' a.txt"
  git commit -q --allow-empty -m Later
  before=$(git status --porcelain && cat a.txt)
  mu apply 1 --branch topic
  [ "$(git rev-parse topic^)" = "$start" ]
  [ "$(git show topic:a.txt | sed -n '1p;10p' | xargs)" = "1 agent" ]
  [ "$(git status --porcelain && cat a.txt)" = "$before" ]
}

@test "--branch is exit 5 when the changes need uncommitted work" {
  echo draft >draft.txt
  mu delegate "go on with it" --exec "echo more >> draft.txt"
  run -5 mu apply 1 --branch topic
  run ! git rev-parse -q --verify topic
}

@test "--markers applies a conflicting patch, names the files and is exit 5" {
  mu delegate "edit the middle" --exec "sed -i 's/^10$/agent/' a.txt; echo new > new.txt"
  sed -i 's/^10$/mine/' a.txt
  run -5 mu apply 1 --dry-run
  run -5 mu apply 1 --markers
  [[ $output == *a.txt* ]]
  grep -q '^<<<<<<<' a.txt
  [ -e new.txt ]
}

@test "applying a run goes in order and stops at a conflict" {
  mu delegate "first task" "second task" "third task" --exec 'echo $MU_AGENT > same.txt; touch $MU_AGENT.txt'
  run -5 mu apply r1 --dry-run
  [[ $output == *"Patch 1 would apply cleanly"*"Agent 2: "*same.txt* ]]
  run -5 mu apply r1
  [ "$(ls [0-9].txt)" = 1.txt ]
  run -5 mu apply r1 --markers
  [[ $output == *"later patches were left out"* ]]
  [ "$(mu apply r1 --undo --dry-run --json | jq -sc 'map(.files | sort)')" = '[[],["2.txt","same.txt"],["1.txt","same.txt"]]' ]
}

@test "--base starts from a commit, without uncommitted work" {
  echo later >later.txt && git add . && git commit -qm Later
  echo draft >draft.txt
  [ "$(mu delegate "list the files" --exec "ls -1" --base HEAD~ --json | jq -r .report)" = a.txt ]
}

@test "drop discards a result" {
  mu delegate "add a file" --exec "echo new > new.txt"
  mu drop 1
  [ "$(mu show 1 --json | jq .patch)" = null ]
  run -1 mu apply 1
  [ ! -e new.txt ]
}

@test "gc keeps unapplied patches unless told, and never reuses an id" {
  mu delegate "add a file" --exec "echo new > new.txt"
  mu delegate "do nothing" --exec true
  [ "$(mu gc --json | jq -c .runs)" = '[]' ]
  [ "$(mu gc --older-than 0 --dry-run --json | jq -c '[.runs, .kept]')" = '[["r2"],["r1"]]' ]
  mu show 2
  mu gc --older-than 0
  run -4 mu show 2
  mu apply 1 --dry-run
  mkdir "$MU_HOME/runs/r0" && echo damaged >"$MU_HOME/runs/r0/run.json"
  [ "$(mu gc --older-than 0 --unapplied --json | jq -c .kept)" = '["r0"]' ]
  run -4 mu show 1
  [ "$(mu delegate "do nothing" --exec true --json | jq .id)" = 3 ]
}

@test "a patch that git has taken out again is applied again" {
  mu delegate "edit the middle" --exec "sed -i 's/^10$/agent/' a.txt; echo new > new.txt" --apply
  git stash -qu
  run -0 mu apply 1
  [[ $output == Applied* && -e new.txt ]]
  rm new.txt
  run -0 mu apply 1
  [[ $output == *"already applied"* && ! -e new.txt ]]
  mu apply 1 --undo
  [ -z "$(git status -s)" ]
}

@test "apply takes several ids, and ls tells a patch on a branch from an unapplied one" {
  for name in one two three; do mu delegate "write a file" --exec "echo x > $name"; done
  mu apply 1 3
  [[ -e one && ! -e two && -e three ]]
  run -2 mu apply 1 2 --branch both
  mu apply 2 --branch second
  [ "$(mu show 2 --json | jq -r .patch.branch)" = second ]
  [[ $(mu ls) != *unapplied* ]]
  mu apply 1 3 --undo
  [ -z "$(git status -s)" ]
}

@test "a patch follows its repository to a new place" {
  mu delegate "write a file" --exec "echo x > one"
  mv "$PWD" ../moved
  cd ../moved
  mu apply 1
  [ "$(cat one)" = x ]
}

@test "diff shows a rename as one, in a form that git accepts" {
  mu delegate "rename a file" --exec "mv a.txt b.txt; echo 21 >> b.txt"
  [[ $(mu diff 1) == *"rename from a.txt"* ]]
  mu diff 1 | git apply
  [[ ! -e a.txt && $(tail -1 b.txt) == 21 ]]
}
