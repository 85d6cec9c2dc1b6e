"""What a person reads: the digest, one pattern, the status and the doctor's findings."""
