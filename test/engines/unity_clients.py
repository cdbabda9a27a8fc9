"""Uses Weir's Unity Catalog API through unmodified clients, and prints what they saw."""

import asyncio
import contextlib
import io
import json
import os
import sys

import polars as pl
import unitycatalog.client as uc
from deltalake import DeltaTable, QueryBuilder, write_deltalake
from deltalake.exceptions import DeltaError
from polars.catalog.unity import Catalog


def attempt(work):
    try:
        return work()
    except (DeltaError, OSError, ValueError) as error:
        return {"error": str(error)}


async def refusal(call):
    try:
        await call
    except uc.ApiException as error:
        return [error.status, json.loads(error.body)["error_code"]]
    return None


async def manage_names(api, folder):
    catalogs, schemas, tables = uc.CatalogsApi(api), uc.SchemasApi(api), uc.TablesApi(api)
    seen = {}
    await catalogs.create_catalog(uc.CreateCatalog(name="draft", properties={"team": "x"}))
    await catalogs.update_catalog("draft", uc.UpdateCatalog(new_name="py", comment="renamed"))
    catalog = await catalogs.get_catalog("py")
    seen["catalog"] = [catalog.name, catalog.comment, catalog.properties]
    seen["catalogs"] = [each.name for each in (await catalogs.list_catalogs()).catalogs]
    await schemas.create_schema(uc.CreateSchema(name="draft", catalog_name="py"))
    await schemas.update_schema("py.draft", uc.UpdateSchema(new_name="s"))
    seen["schema"] = (await schemas.get_schema("py.s")).full_name
    seen["schemas"] = [each.name for each in (await schemas.list_schemas("py")).schemas]

    column = uc.ColumnInfo(name="id", type_text="bigint", type_name="LONG", position=0)
    for name in "abcde":
        await tables.create_table(
            uc.CreateTable(
                name=name,
                catalog_name="py",
                schema_name="s",
                table_type="EXTERNAL",
                data_source_format="DELTA",
                columns=[column],
                storage_location=f"{folder}/{name}",
            )
        )
    seen["pages"], token = [], None
    while not seen["pages"] or token:
        page = await tables.list_tables("py", "s", max_results=2, page_token=token)
        seen["pages"].append([table.name for table in page.tables])
        token = page.next_page_token
    seen["columns"] = [[c.name, c.type_name] for c in (await tables.get_table("py.s.a")).columns]
    await tables.delete_table("py.s.e")
    seen["deleted"] = await refusal(tables.get_table("py.s.e"))
    seen["not empty"] = await refusal(schemas.delete_schema("py.s"))
    return seen


async def manage_grants(api):
    grants = uc.GrantsApi(api)
    for add, remove in ((["SELECT", "MODIFY"], []), ([], ["MODIFY"])):
        change = uc.PermissionsChange(principal="ana", add=add, remove=remove)
        await grants.update("table", "py.s.a", uc.UpdatePermissions(changes=[change]))
    return {"grants": (await grants.get("table", "py.s.a")).to_dict()["privilege_assignments"]}


async def manage_storage(api):
    credentials, locations = uc.CredentialsApi(api), uc.ExternalLocationsApi(api)
    volumes, keys = uc.VolumesApi(api), uc.TemporaryCredentialsApi(api)
    seen = {}
    role = uc.AwsIamRoleRequest(role_arn="arn:aws:iam::1:role/unused")
    await credentials.create_credential(uc.CreateCredentialRequest(name="role", aws_iam_role=role))
    await credentials.update_credential("role", uc.UpdateCredentialRequest(comment="spare"))
    seen["credential"] = (await credentials.get_credential("role")).aws_iam_role.role_arn
    seen["credentials"] = [each.name for each in (await credentials.list_credentials()).credentials]
    await credentials.delete_credential("role")

    creation = uc.CreateExternalLocation(name="raw", url="s3://lake/old", credential_name="minio")
    await locations.create_external_location(creation)
    await locations.update_external_location("raw", uc.UpdateExternalLocation(url="s3://lake/raw"))
    location = await locations.get_external_location("raw")
    seen["location"] = [location.url, location.credential_name]
    seen["locations"] = [each.name for each in (await locations.list_external_locations()).external_locations]

    await volumes.create_volume(
        uc.CreateVolumeRequestContent(
            catalog_name="py",
            schema_name="s",
            name="draft",
            volume_type="EXTERNAL",
            storage_location="s3://lake/raw/v",
        )
    )
    await volumes.update_volume("py.s.draft", uc.UpdateVolumeRequestContent(new_name="v"))
    volume = await volumes.get_volume("py.s.v")
    seen["volumes"] = [each.full_name for each in (await volumes.list_volumes("py", "s")).volumes]
    table = await uc.TablesApi(api).get_table("c.s.remote")
    vended = [
        await keys.generate_temporary_volume_credentials(
            uc.GenerateTemporaryVolumeCredential(volume_id=volume.volume_id, operation="READ_VOLUME")
        ),
        await keys.generate_temporary_path_credentials(
            uc.GenerateTemporaryPathCredential(url="s3://lake/raw/p", operation="PATH_READ")
        ),
        await keys.generate_temporary_table_credentials(
            uc.GenerateTemporaryTableCredential(table_id=table.table_id, operation="READ")
        ),
    ]
    seen["keys"] = [each.url for each in vended if each.aws_temp_credentials.session_token]
    await volumes.delete_volume("py.s.v")
    await locations.delete_external_location("raw")
    return seen


def official_client(url, token, folder):
    async def run():
        configuration = uc.Configuration(host=f"{url}/api/2.1/unity-catalog")
        async with uc.ApiClient(configuration, "Authorization", f"Bearer {token}") as api:
            seen = await manage_names(api, folder) | await manage_grants(api) | await manage_storage(api)
            seen["metastore"] = (await uc.MetastoresApi(api).summary()).metastore_id
            seen["functions"] = await refusal(uc.FunctionsApi(api).list_functions("py", "s"))
            await uc.CatalogsApi(api).delete_catalog("py", force=True)
            seen["dropped"] = await refusal(uc.CatalogsApi(api).get_catalog("py"))
            return seen

    return asyncio.run(run())


def ids_of(frame):
    return sorted(frame["id"].to_list())


def polars_catalog(url, token, storage, new_location):
    catalog = Catalog(url, bearer_token=token, require_https=False)

    def read(name):
        return attempt(lambda: ids_of(catalog.scan_table("c", "s", name, storage_options=storage).collect()))

    schema = {
        "id": pl.Int64,
        "tags": pl.List(pl.String),
        "price": pl.Decimal(10, 2),
        "at": pl.Struct({"x": pl.Date}),
    }
    catalog.create_table(
        "c",
        "s",
        "made",
        schema=schema,
        table_type="EXTERNAL",
        data_source_format="DELTA",
        storage_root=new_location,
    )
    rows = pl.DataFrame([{"id": 7, "tags": ["a"], "price": None, "at": None}], schema=schema)
    catalog.write_table(rows, "c", "s", "made", delta_mode="append", storage_options=storage)
    return {
        "catalogs": [each.name for each in catalog.list_catalogs()],
        "schemas": [each.name for each in catalog.list_namespaces("c")],
        "tables": [each.name for each in catalog.list_tables("c", "s")],
        "same schema": catalog.get_table_info("c", "s", "made").get_polars_schema() == pl.Schema(schema),
        "rows": {name: read(name) for name in ("local", "remote", "made", "filtered")},
    }


def delta_rs(url, storage, steps):
    """Each step reads a table with a token, after appending the rows that it may have."""
    os.environ.update(storage, DATABRICKS_WORKSPACE_URL=url, UNITY_ALLOW_HTTP_URL="true")

    def run(token, table, rows=None):
        os.environ["DATABRICKS_ACCESS_TOKEN"] = token
        if rows:
            write_deltalake(
                DeltaTable(f"uc://{table}"), pl.DataFrame(rows), mode="append", schema_mode="merge"
            )
        query = QueryBuilder().register("t", DeltaTable(f"uc://{table}"))
        return ids_of(pl.DataFrame(query.execute("SELECT id FROM t").read_all()))

    return [attempt(lambda step=step: run(**step)) for step in steps]


def run_examples(examples, token, storage):
    os.environ.update(storage)
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        for example in examples:
            exec(example, {"token": token})  # noqa: S102
    return printed.getvalue().split()


def write_tables(locations, storage):
    for location in locations:
        write_deltalake(location, pl.DataFrame({"id": [1, 2]}), storage_options=storage)


if __name__ == "__main__":
    arguments = json.loads(sys.argv[1])
    commands = {
        f.__name__: f for f in (official_client, polars_catalog, delta_rs, run_examples, write_tables)
    }
    print(json.dumps(commands[arguments.pop("command")](**arguments)), flush=True)
