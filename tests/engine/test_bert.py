import json
import shutil
import subprocess
import sys

import pytest
import torch
from transformers import BertForMaskedLM, BertModel

from engine.networks.bert import load_bert
from engine.networks.encoder import SentenceEncoder, pool
from engine.networks.encoder_files import encoder_folder
from engine.records import EngineError, Message


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_results_and_gradients_are_those_of_transformers(tiny_encoder, dtype):
    ours, theirs = load_bert(tiny_encoder).to(dtype), BertModel.from_pretrained(tiny_encoder).to(dtype)
    torch.manual_seed(0)
    ids, segments = torch.randint(1, 1500, (3, 16)), torch.randint(2, (3, 16))
    is_token, direction = torch.arange(16) < torch.tensor([[16], [9], [2]]), torch.randn(32)
    found = ours(ids, segments, is_token)
    wanted = theirs(input_ids=ids, token_type_ids=segments, attention_mask=is_token).last_hidden_state
    torch.testing.assert_close(found[is_token], wanted[is_token])
    for states in (found, wanted):
        (states * direction)[is_token].sum().backward()
    for name, parameter in ours.layers.named_parameters():
        torch.testing.assert_close(parameter.grad, theirs.encoder.layer.get_parameter(name).grad)


def test_the_fast_encoder_gives_the_true_vectors_whatever_stands_beside_a_text(
    real_encoder, precision, history
):
    texts = list({each.context.messages[-1].content: None for each in history})
    encoder = SentenceEncoder(encoder_folder(), torch.device("cpu"))
    together, alone = encoder.text_vectors(texts), torch.cat([encoder.text_vectors([each]) for each in texts])
    batch = encoder.pad([encoder.read([Message("user", each)]) for each in texts])
    true = pool(load_bert(encoder_folder()), *batch)
    assert (together * true).sum(1).min() > 0.99
    assert (together * alone).sum(1).min() > 0.998


def test_an_encoder_is_read_from_under_another_head(tiny_encoder, tmp_path):
    BertForMaskedLM.from_pretrained(tiny_encoder).save_pretrained(tmp_path)
    torch.testing.assert_close(load_bert(tmp_path).state_dict(), load_bert(tiny_encoder).state_dict())


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"model_type": "roberta"}, "model_type is roberta"),
        ({"hidden_act": "relu"}, "hidden_act is relu"),
        ({"position_embedding_type": "relative_key"}, "relative_key"),
        ({"is_decoder": True}, "is_decoder"),
        ({"num_hidden_layers": 3}, "It needs"),
        ({"hidden_size": 64}, "It needs"),
    ],
)
def test_another_network_is_refused(tiny_encoder, tmp_path, change, cause):
    config = shutil.copytree(tiny_encoder, tmp_path / "other") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_bytes()) | change), "utf-8")
    with pytest.raises(EngineError, match=f"not a BERT-type sentence encoder.*{cause}"):
        SentenceEncoder(config.parent, torch.device("cpu"))


def test_suggesting_imports_nothing_slow(starter, tiny_encoder, monkeypatch):
    monkeypatch.setenv("SUGGEST_ENCODER", str(tiny_encoder))
    code = """
import engine, pathlib, sys
from engine.records import Conversation, Message
engine.Engine(pathlib.Path(sys.argv[1])).suggest(Conversation((Message("user", "It is late"),)))
print({"transformers", "torch._dynamo", "sympy"} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", code, starter], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["set()"], done.stderr
