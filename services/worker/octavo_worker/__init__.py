"""Translates one page for each RunPod job, with a small model of its own or through an OpenAI-compatible server."""
