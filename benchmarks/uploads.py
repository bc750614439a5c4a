def run(data):
    pass
