"""Bring new transcripts, hook logs and journals into the store."""
