"""Texts, trees and splits as flat arrays, and the files that they come from."""
