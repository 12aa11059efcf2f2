"""The pretrained networks that turn pixels into embeddings."""
