"""/v1/models"""
