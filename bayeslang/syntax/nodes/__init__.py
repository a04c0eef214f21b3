"""Builds the tree during the parse, so nothing recurses. Lark calls the method named as each rule."""
