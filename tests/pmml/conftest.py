"""Two independent scorers. Each takes a document, and gives a function from a row to outputs."""

import json
import shutil

import pytest

from tests.conftest import require

QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


@pytest.fixture(scope="session")
def jpmml():
    """The strict one. Its documents must also be valid by the XML Schema."""
    require(shutil.which("java"), "Java")
    from jpmml_evaluator import make_evaluator
    from jpmml_evaluator.py4j import Py4JBackend

    backend = Py4JBackend()
    java, xml = backend.gateway.jvm.java, backend.gateway.jvm.javax.xml
    loader = java.lang.Thread.currentThread().getContextClassLoader()
    schemas = xml.validation.SchemaFactory.newDefaultInstance()
    validator = schemas.newSchema(loader.getResource("pmml.xsd")).newValidator()

    def load(document):
        validator.validate(
            xml.transform.stream.StreamSource(java.io.ByteArrayInputStream(document))
        )
        model = make_evaluator(document, backend)

        def score(row):
            if not isinstance(row, list):
                return model.evaluate(row)
            # The Python wrapper cannot pass a basket on.
            arguments = java.util.HashMap()
            arguments["item"] = basket = java.util.ArrayList()
            for item in row:
                basket.append(item)
            return model.javaEvaluator.evaluate(arguments)

        return score

    yield load
    Py4JBackend.destroyGateway()


@pytest.fixture(scope="session")
def pypmml():
    require(shutil.which("java"), "Java")
    from pypmml import Model, PMMLContext

    def load(document):
        model = Model.fromBytes(document)
        return lambda row: json.loads(model.predict(json.dumps([row])))[0]

    PMMLContext.getOrCreate(java_opts=QUICK_START)
    yield load
    PMMLContext.shutdown()


@pytest.fixture(params=["jpmml", "pypmml"])
def scorer(request):
    return request.getfixturevalue(request.param)
