//! Which of a model's arguments choose its weights, and which change no answer.

use std::collections::BTreeSet;

/// The arguments of a model that choose its weights.
const WEIGHTS: [&str; 15] = [
    "model_path",
    "checkpoint",
    "checkpoint_path",
    "weights",
    "revision",
    "subfolder",
    "gguf_file",
    "peft",
    "delta",
    "adapter_path",
    "lora_path",
    "lora_local_path",
    "quantization",
    "load_in_4bit",
    "load_in_8bit",
];
/// Those that say how it is served, and not what it answers.
const SERVING: [&str; 16] = [
    "pretrained",
    "model",
    "revision",
    "batch_size",
    "max_batch_size",
    "device",
    "device_map",
    "parallelize",
    "tensor_parallel_size",
    "data_parallel_size",
    "gpu_memory_utilization",
    "trust_remote_code",
    "num_concurrent",
    "max_retries",
    "base_url",
    "seed",
];
/// Further arguments that are not compared: they follow the model or the machine.
const INCIDENTAL: [&str; 15] = [
    "tokenizer",
    "tokenizer_revision",
    "tokenizer_backend",
    "tokenized_requests",
    "cache_dir",
    "download_dir",
    "offload_folder",
    "max_memory_per_gpu",
    "max_cpu_memory",
    "pipeline_parallel_size",
    "max_num_seqs",
    "swap_space",
    "enforce_eager",
    "verify_certificate",
    "timeout",
];

pub fn is_of_serving(key: &str) -> bool {
    SERVING.contains(&key)
}

/// Whether it is a condition of the run. Other weights are another `model_version` instead.
pub fn is_compared(key: &str) -> bool {
    ![&WEIGHTS[..], &SERVING, &INCIDENTAL].iter().any(|keys| keys.contains(&key))
}

/// Those of a model's arguments that choose its weights, as text.
pub fn weight_arguments(all: impl IntoIterator<Item = (String, String)>) -> String {
    let is_default = |value: &str| matches!(value, "" | "null" | "None" | "false" | "main");
    let chosen = all.into_iter().filter(|(key, value)| WEIGHTS.contains(&&**key) && !is_default(value));
    let sorted: BTreeSet<String> = chosen.map(|(key, value)| format!("{key}={value}")).collect();
    Vec::from_iter(sorted).join(", ")
}
