"""Usage: decode_otlp.py FILE

Prints an OTLP request as JSON, as the classes of opentelemetry-proto read it.
"""

import sys
from pathlib import Path

from google.protobuf.json_format import MessageToJson
from opentelemetry.proto.collector.profiles.v1development import profiles_service_pb2
from opentelemetry.proto.profiles.v1development import profiles_pb2


def main(path: Path) -> None:
    request = profiles_service_pb2.ExportProfilesServiceRequest.FromString(path.read_bytes())
    data = profiles_pb2.ProfilesData.FromString(path.read_bytes())
    request.DiscardUnknownFields()
    if request.SerializeToString() != data.SerializeToString():
        sys.exit("a field has a number or a type that the schema does not know")
    print(MessageToJson(request, preserving_proto_field_name=True, indent=None,
                        always_print_fields_with_no_presence=True))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
