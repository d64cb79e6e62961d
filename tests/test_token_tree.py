import random

import pytest
import torch
import transformers

from proci_engine.llm.token_tree import OneByOne, TokenTree, scorer_for
from proci_engine.runtime.device import device

TINY = {"vocab_size": 8, "hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
ARCHITECTURES = [
    (transformers.LlamaConfig(**TINY, num_key_value_heads=2), TokenTree),
    (transformers.Qwen2Config(**TINY, num_key_value_heads=2), TokenTree),
    (transformers.MistralConfig(**TINY, num_key_value_heads=2, sliding_window=3), OneByOne),
]


@pytest.mark.parametrize(("config", "kind"), ARCHITECTURES)
@torch.inference_mode()
def test_shared_beginnings_give_the_logits_of_separate_passes(config, kind):
    config.initializer_range = 0.5
    network = transformers.AutoModelForCausalLM.from_config(config).to(device()).eval()
    scorer, choose = scorer_for(network), random.Random(0)
    assert type(scorer) is kind
    for _ in range(25):
        # Two symbols make repeats, and sequences that are beginnings of others, common.
        sequences = [tuple(choose.choices([1, 2], k=choose.randint(1, 6))) for _ in range(4)]
        if choose.random() < 0.5:
            scorer.keep_for(sequences)
        for _ in range(2):
            expected = [network(torch.tensor([each], device=device())).logits[0, -1] for each in sequences]
            assert torch.allclose(scorer.next_logits(sequences), torch.stack(expected), atol=1e-3)
            sequences = [(*each, choose.choice([1, 2])) for each in sequences]
