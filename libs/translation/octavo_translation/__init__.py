"""What the pipeline, the API and the worker must agree on: languages, the prompt, the gate, glossaries and XLIFF."""
