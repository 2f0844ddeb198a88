"""`python -m kortti_training`, the same as `kortti`."""

from kortti_app.cli import main

if __name__ == "__main__":
    main()
