# bats file_tags=system
load ssh-helpers

@test "a run on another machine opens as a dashboard, from which its command takes keys" {
  mu delegate "echo a line" --on a --detach --exec 'echo listening; read -r line; echo "got-$line"'
  on_terminal "sh -c 'stty rows 24 cols 80; exec mu dash a:r1'"
  see listening
  type_in '\r'
  see 'leaves #1'
  see listening
  type_in 'hello\r'
  see got-hello
  see 'Ctrl-D closes'
  type_in '\004'
  see finished
  type_in q
  terminal_exit
}

@test "the dashboard of a host shows this repository's agents there" {
  mu delegate "a remote task" --label far-away --on a --exec true
  on_terminal "sh -c 'stty rows 24 cols 80; exec mu dash --on a'"
  see far-away
  type_in q
  terminal_exit
}
