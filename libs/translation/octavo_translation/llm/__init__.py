"""Does each step with a model behind OpenAI's chat protocol. The pipeline and the worker share it."""
