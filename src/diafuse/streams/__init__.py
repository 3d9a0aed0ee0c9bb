"""Streams of evidence about who is speaking."""

from diafuse.streams.base import Block, Stream

__all__ = ["Block", "Stream"]
