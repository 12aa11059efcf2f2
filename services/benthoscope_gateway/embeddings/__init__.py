"""The one store of embeddings. `benthoscope.models.embedders` lists their models."""
