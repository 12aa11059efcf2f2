"""The pretrained networks that turn pixels into embeddings.

Any change to what one computes needs a new name in `benthoscope.models.embedders`.
"""

from collections.abc import Callable

import tensorflow as tf

# A network takes a batch of inputs. It returns their embeddings, and any further outputs by name.
Network = Callable[[tf.Tensor], tuple[tf.Tensor, dict[str, tf.Tensor]]]
