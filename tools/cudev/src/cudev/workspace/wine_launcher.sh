# The end of the script that starts "$python" under Wine. emulators.py writes what comes before it.
# shellcheck shell=bash disable=SC2154

# Debian's Wine reserves no addresses ahead, so a heap at a random one now and then stops a process from starting.
# Containers may forbid this setting.
wine=(setarch --addr-no-randomize wine)
setarch --addr-no-randomize true &>/dev/null || wine=(wine)

# Wine's services would inherit the caller's pipes from the first program, and keep them open after it.
# They stay for a while, because a suite starts one Python after another. A server that is just leaving drops its client.
for _ in 1 2 3; do
    wineserver -p10
    "${wine[@]}" cmd /c exit && break
done </dev/null &>/dev/null
export PYTHONPATH=${PYTHONPATH//:/;} WINEPATH=${WINEPATH//:/;} CUDEV_WINE_LAUNCHER=1

# Under Wine, Python cannot start with a standard stream that is closed or a plain file. Such a one becomes a pipe.
[[ -e /dev/stdin ]] || exec </dev/null
[[ -f /dev/stdin ]] && exec < <(exec cat 2>/dev/null)
[[ -f /dev/stdout || -f /dev/stderr ]] || exec "${wine[@]}" "$python" "$@"

relay() { trap '' INT TERM && exec cat; }
relays=()
[[ /dev/stdout -ef /dev/stderr ]] && is_one_file=1 || is_one_file=
[[ -f /dev/stderr && -z $is_one_file ]] && exec 2> >(relay >&2) && relays+=($!)
[[ -f /dev/stdout ]] && exec > >(relay 2>&-) && relays+=($!)
[[ $is_one_file ]] && exec 2>&1

"${wine[@]}" "$python" "$@" <&0 &
child=$!
trap 'kill "$child"' TERM HUP
# Ctrl-C reaches the child by itself.
trap : INT
until wait "$child"; status=$?; ! kill -0 "$child" 2>/dev/null; do :; done
exec >&- 2>&-
wait "${relays[@]}"
exit "$status"
