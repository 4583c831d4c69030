"""The Scrapy spider and its components."""
