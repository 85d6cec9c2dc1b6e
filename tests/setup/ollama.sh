#!/usr/bin/env bash
# Ollama's CPU build, and the smallest chat model, imported as `smol`.
set -euo pipefail
# shellcheck source=tests/setup/lib.sh
. "$(dirname "$0")/lib.sh"

models=$SIGNALS_TEST_TOOLS/ollama-models
[[ -e $models/ready && -e $SIGNALS_TEST_TOOLS/ollama/ready ]] && exit 0

work=$(mktemp -d)
server=
trap '[[ -z $server ]] || kill "$server"; rm -rf "$work"' EXIT

HF_HOME=$work/hub HF_HUB_DISABLE_TELEMETRY=1 "$SIGNALS_TEST_TOOLS/uv/bin/uv" tool run -q \
  --from huggingface_hub hf download --quiet --local-dir "$work/model" \
  HuggingFaceTB/SmolLM2-135M-Instruct model.safetensors config.json tokenizer.json \
  tokenizer_config.json special_tokens_map.json >/dev/null &
download=$!
conda_packages ollama 'ollama=0.24.*=cpu*'
wait "$download"

cat >"$work/Modelfile" <<'END'
FROM ./model
TEMPLATE """{{- range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER stop <|im_start|>
PARAMETER num_thread 1
END

port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
ollama=(env -i HOME="$work" OLLAMA_NO_CLOUD=1 OLLAMA_HOST="127.0.0.1:$port" OLLAMA_MODELS="$models"
  "$SIGNALS_TEST_TOOLS/ollama/bin/ollama")
rm -rf "$models"
"${ollama[@]}" serve >"$work/log" 2>&1 &
server=$!
for _ in {1..300}; do
  "${ollama[@]}" list >/dev/null 2>&1 && break
  sleep 0.2
done
if ! "${ollama[@]}" create smol -f "$work/Modelfile" >>"$work/log" 2>&1; then
  tail -n 20 "$work/log" >&2
  exit 1
fi
touch "$models/ready"
