"""Reading text: its tokens, frame, language, tone and what each sentence does."""
