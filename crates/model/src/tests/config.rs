//! Choosing a model.

use secrecy::ExposeSecret;

use super::*;

fn from(variables: &[(&str, &str)]) -> wadi_error::Result<Option<ModelConfig>> {
    ModelConfig::from_variables(&|name| variables.iter().find(|each| each.0 == name).map(|each| each.1.to_owned()))
}

#[test]
fn the_environment_names_the_model() {
    assert!(from(&[("ANTHROPIC_API_KEY", KEY)]).unwrap().is_none());
    let variables = [("WADI_MODEL", "openrouter/anthropic/claude-haiku-4.5"), ("OPENROUTER_API_KEY", " sk-1\n")];
    let config = from(&variables).unwrap().unwrap();
    assert_eq!((&*config.model, config.info.context_window), ("anthropic/claude-haiku-4.5", 200_000));
    assert_eq!(config.api_key.unwrap().expose_secret(), "sk-1");
}

#[test]
fn a_wrong_setting_is_named() {
    let ollama = |name, value| [("WADI_MODEL", "ollama/qwen3"), (name, value)];
    let named = |model| [("WADI_MODEL", model), ("", "")];
    let cases = [
        (named("claude"), "is not PROVIDER/MODEL"),
        (named("antropic/claude"), "the providers are anthropic, openai"),
        (named("anthropic/claude"), "ANTHROPIC_API_KEY"),
        (named("openai-compatible/x"), "OPENAI_BASE_URL"),
        (named("ollama/"), "needs the name of a model"),
        (ollama("OLLAMA_BASE_URL", "localhost:11434"), "http:// or https://"),
        (ollama("OLLAMA_BASE_URL", "http://me:hunter2@llm.test"), "user name or password"),
        (ollama("OLLAMA_API_KEY", "hunter2\r\nhost: x"), "character that no key has"),
        (ollama("WADI_MODEL_OPTIONS", r#"{"window": 1}"#), "expected one of `context_window`"),
        (ollama("WADI_MODEL_OPTIONS", r#"{"max_output_tokens": 40000}"#), "below context_window (32768)"),
        (ollama("WADI_MODEL_OPTIONS", r#"{"prices": {"input": -1, "output": 1}}"#), "negative"),
    ];
    for (variables, expected) in cases {
        let message = from(&variables).unwrap_err().message;
        assert!(message.contains(expected) && !message.contains("hunter2"), "{message}");
    }
}

#[test]
fn what_is_known_can_be_overridden() {
    let info = |model: &str, options| {
        let settings = serde_json::from_value(json!({"provider": "gemini", "model": model, "options": options}));
        ModelConfig::new(&settings.unwrap(), Some(KEY.into())).unwrap().info
    };
    let (short, long) = (Usage { input: 100_000, ..Usage::default() }, Usage { input: 500_000, ..Usage::default() });
    let known = info("gemini-3.1-pro-preview", json!({}));
    assert_eq!((known.cost(&short), known.cost(&long)), (Some(0.2), Some(2.0)));
    assert_eq!(info("gemini-3.5-flash-image", json!({})).prices, None);

    let own = info("gemini-3.1-pro-preview", json!({"context_window": 8000, "prices": {"input": 1, "output": 2}}));
    assert_eq!((own.context_window, own.max_output_tokens, own.cost(&long)), (8000, 2000, Some(0.5)));
}

#[test]
fn every_default_model_has_a_price() {
    for provider in PROVIDERS.iter().filter(|provider| !provider.default_model.is_empty()) {
        assert!(ModelInfo::of(provider, provider.default_model).prices.is_some(), "{}", provider.id);
    }
}
