"""Fine-tuning a stance model."""
