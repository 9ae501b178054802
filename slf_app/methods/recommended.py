def with_word_vectors(job): return job
