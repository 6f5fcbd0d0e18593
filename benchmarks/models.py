"""Training steps of public architectures, with few layers and random weights, in bf16 autocast."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F

Problem = tuple[torch.nn.Module, Callable[..., torch.Tensor], list[torch.Tensor]]
"""A model, the function that gives its loss, and the inputs of that function."""


def bert() -> Problem:
    from transformers import BertConfig, BertForMaskedLM

    return _language_model(BertForMaskedLM(BertConfig(num_hidden_layers=2)), 24, 512)


def bert_dynamic() -> Problem:
    model, loss, inputs = bert()
    for each in inputs:
        torch._dynamo.mark_dynamic(each, [0, 1])
    return model, loss, inputs


def decoder() -> Problem:
    from transformers import LlamaConfig, LlamaForCausalLM

    sizes = {"hidden_size": 1024, "intermediate_size": 2816, "num_hidden_layers": 2}
    config = LlamaConfig(**sizes, num_attention_heads=16, num_key_value_heads=4, use_cache=False)
    return _language_model(LlamaForCausalLM(config), 12, 1024)


def efficientnet() -> Problem:
    """The first block of each of B0's first three stages."""
    from timm.models.efficientnet import EfficientNet, decode_arch_def

    blocks = "ds_r1_k3_s1_e1_c16_se0.25", "ir_r1_k3_s2_e6_c24_se0.25", "ir_r1_k5_s2_e6_c40_se0.25"
    model = EfficientNet(decode_arch_def([[each] for each in blocks]), act_layer=torch.nn.SiLU)
    return _classifier(model, 96, torch.channels_last)


def vit() -> Problem:
    from timm.models.vision_transformer import VisionTransformer

    return _classifier(VisionTransformer(depth=2), 256, torch.contiguous_format)


def gpt2() -> Problem:
    from transformers import GPT2Config, GPT2LMHeadModel

    model = GPT2LMHeadModel(GPT2Config(n_layer=2, use_cache=False))
    model.loss_type = "ForCausalLM"  # Or else a warning breaks the graph.
    return _language_model(model, 12, 1024)


def mixer() -> Problem:
    from timm.models.mlp_mixer import MlpMixer

    return _classifier(MlpMixer(num_blocks=2, embed_dim=768), 256, torch.contiguous_format)


def tiny() -> Problem:
    """It compiles in seconds, to try the benchmark itself."""
    nn = torch.nn
    layers = nn.Conv2d(3, 32, 3, 2), nn.BatchNorm2d(32), nn.SiLU(), nn.AdaptiveAvgPool2d(1)
    model = nn.Sequential(*layers, nn.Flatten(), nn.Linear(32, 1000))
    return _classifier(model, 96, torch.channels_last)


def _language_model(model: Any, batch: int, length: int) -> Problem:
    tokens, labels = torch.randint(model.config.vocab_size, (2, batch, length))
    inputs = [tokens.cuda(), labels.cuda()]
    return model.cuda(), lambda tokens, labels: model(input_ids=tokens, labels=labels).loss, inputs


def _classifier(model: Any, batch: int, layout: torch.memory_format) -> Problem:
    images = torch.randn(batch, 3, 224, 224, device="cuda").to(memory_format=layout)
    inputs = [images, torch.randint(1000, (batch,), device="cuda")]
    model = model.to("cuda", memory_format=layout)
    return model, lambda images, labels: F.cross_entropy(model(images), labels), inputs


class Training:
    """Forward, backward and AdamW. The learning rate is 0, so every step has the same loss."""

    def __init__(self, name: str) -> None:
        torch.manual_seed(0)
        self._model, loss, self._inputs = globals()[name.replace("-", "_")]()
        self._model.train()
        self._optimizer = torch.optim.AdamW(self._model.parameters(), lr=0.0, fused=True)
        descent = {"coordinate_descent_tuning": True}
        self._losses = {False: torch.compile(loss), True: torch.compile(loss, options=descent)}

    def step(self, descent: bool = False) -> torch.Tensor:
        self._optimizer.zero_grad()
        torch.cuda.manual_seed(0)
        with torch.autocast("cuda", torch.bfloat16):
            loss = self._losses[descent](*self._inputs)
        loss.backward()
        self._optimizer.step()
        return loss.detach()

    def gradient(self) -> torch.Tensor:
        """Of the last step, for all parameters."""
        return torch.cat([n.grad.flatten() for n in self._model.parameters() if n.grad is not None])
