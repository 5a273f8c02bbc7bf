"""The search for ranges, categories and gaps, alone and in pairs, where losses are high."""
