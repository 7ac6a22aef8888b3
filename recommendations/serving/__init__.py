"""What `suggestions.suggest` is made of: cached rules, the merchant's decisions and live availability."""
