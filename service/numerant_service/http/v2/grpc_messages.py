"""The messages of the protocol's `inference.GRPCInferenceService`, less the fields that are never used here.

They are declared as they load, so no generated code is tied to one release of protobuf. They have a pool of their own,
since a client library in the same process claims the same names.
"""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

SERVICE = "inference.GRPCInferenceService"

# Each field's number and type. `[]` marks a list, and a map is on the wire a list of its entries.
_MESSAGES = {
    "Empty": {},
    "Verdict": {"yes": (1, "bool")},  # `live` or `ready`
    "ModelChoice": {"name": (1, "string"), "version": (2, "string")},
    "ServerMetadata": {"name": (1, "string"), "version": (2, "string"), "extensions": (3, "[]string")},
    "TensorMetadata": {"name": (1, "string"), "datatype": (2, "string"), "shape": (3, "[]int64")},
    "ModelMetadata": {
        "name": (1, "string"),
        "versions": (2, "[]string"),
        "platform": (3, "string"),
        "inputs": (4, "[]TensorMetadata"),
        "outputs": (5, "[]TensorMetadata"),
    },
    "Parameter": {
        "bool_param": (1, "bool"),
        "int64_param": (2, "int64"),
        "string_param": (3, "string"),
        "double_param": (4, "double"),
        "uint64_param": (5, "uint64"),
    },
    "ParameterEntry": {"key": (1, "string"), "value": (2, "Parameter")},
    "Contents": {
        "bool_contents": (1, "[]bool"),
        "int_contents": (2, "[]int32"),
        "int64_contents": (3, "[]int64"),
        "uint_contents": (4, "[]uint32"),
        "uint64_contents": (5, "[]uint64"),
        "fp32_contents": (6, "[]float"),
        "fp64_contents": (7, "[]double"),
        "bytes_contents": (8, "[]bytes"),
    },
    "Tensor": {"name": (1, "string"), "datatype": (2, "string"), "shape": (3, "[]int64"), "contents": (5, "Contents")},
    "RequestedOutput": {"name": (1, "string")},
    "InferRequest": {
        "model_name": (1, "string"),
        "model_version": (2, "string"),
        "id": (3, "string"),
        "parameters": (4, "[]ParameterEntry"),
        "inputs": (5, "[]Tensor"),
        "outputs": (6, "[]RequestedOutput"),
        "raw_input_contents": (7, "[]bytes"),
    },
    # An InferRequest, in which each list keeps only its last item, unparsed.
    "InferOutline": {"parameter": (4, "bytes"), "input": (5, "bytes"), "output": (6, "bytes"), "packed": (7, "bytes")},
    "InferResponse": {
        "model_name": (1, "string"),
        "model_version": (2, "string"),
        "id": (3, "string"),
        "outputs": (5, "[]Tensor"),
        "raw_output_contents": (6, "[]bytes"),
    },
}


def _classes() -> dict[str, Any]:
    Field = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="inference.proto", syntax="proto3")
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for field_name, (number, kind) in fields.items():
            label = Field.LABEL_REPEATED if kind.startswith("[]") else Field.LABEL_OPTIONAL
            field = message.field.add(name=field_name, number=number, label=label)
            if (kind := kind.removeprefix("[]")) in _MESSAGES:
                field.type, field.type_name = Field.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = Field.Type.Value(f"TYPE_{kind.upper()}")
            if name == "Parameter":
                field.oneof_index = 0
        if name == "Parameter":
            message.oneof_decl.add(name="choice")
    return message_factory.GetMessages([file], descriptor_pool.DescriptorPool())


MESSAGES = _classes()
