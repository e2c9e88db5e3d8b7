"""Fine-tuning on one's own site: from a bag to labels, and from corrected labels to a checkpoint."""
