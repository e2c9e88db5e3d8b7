"""Replay a bag through the live nodes' code, answer cases along the way, and report the scores."""
