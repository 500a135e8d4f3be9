"""Running a notebook in a kernel of this interpreter."""

import asyncio
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Coroutine
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError

from skewbook._errors import UserError
from skewbook._io import files, sources

# The work is parallel already, across notebooks or across folds.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class _EchoingClient(NotebookClient):
    def process_message(self, msg: dict[str, Any], cell: Any, cell_index: int) -> Any:
        if msg["msg_type"] == "stream" and msg["content"]["name"] == "stderr":
            print(msg["content"]["text"], end="", file=sys.stderr, flush=True)
        return super().process_message(msg, cell, cell_index)


class _Loop(asyncio.SelectorEventLoop):
    """Refuses nbclient's signal handlers, which turn Ctrl-C into the death of one kernel."""

    def add_signal_handler(self, *_: Any) -> None:  # type: ignore[override]
        raise NotImplementedError


def wait(work: Coroutine[Any, Any, None]) -> None:
    with asyncio.Runner(loop_factory=_Loop) as runner:
        runner.run(work)


async def run(
    notebook: nbformat.NotebookNode,
    name: str,
    folder: Path,
    *,
    live: bool = False,
) -> None:
    """Execute `notebook` in place, with this interpreter, in the working directory `folder`.

    A `live` run shows its progress bars, and passes on a complaint about the input as it is.
    """
    with tempfile.TemporaryDirectory() as sockets:
        # Sockets in a private folder cannot collide, as two kernels' ports can.
        local = {"transport": "ipc", "ip": f"{sockets}/k"} if os.name == "posix" else {}
        manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **local)
        client = (_EchoingClient if live else NotebookClient)(
            notebook,
            manager,
            shutdown_kernel="immediate",
            record_timing=False,
            coalesce_streams=True,
        )
        try:
            await client.async_execute(
                cwd=str(folder),
                env=_ONE_THREAD | dict(os.environ) | ({} if live else {"TQDM_DISABLE": "1"}),
                stderr=subprocess.DEVNULL,
                cleanup_kc=True,
            )
        except CellExecutionError as error:
            files.raise_if_disk_is_full(error.evalue)
            if live and error.ename == UserError.__name__:
                raise UserError(error.evalue) from None
            trace = re.sub(r"\x1b\[[0-9;]*m", "", error.traceback)
            where = _locate(notebook, client.code_cells_executed)
            raise UserError(f"{name} failed in {where}.\n{trace}") from error
        except DeadKernelError:
            if (task := asyncio.current_task()) and task.cancelling():
                raise asyncio.CancelledError from None
            where = _locate(notebook, client.code_cells_executed)
            raise UserError(
                f"{name} lost its kernel, perhaps for lack of memory, in {where}."
            ) from None
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}


def refuse_warnings(notebook: nbformat.NotebookNode, name: str) -> None:
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if output.get("name") == "stderr":
                where = _locate(notebook, cell.execution_count)
                raise UserError(f"{name} gave a warning in {where}:\n{output.text}")


def _locate(notebook: nbformat.NotebookNode, count: int) -> str:
    code = [cell.source for cell in sources.code_cells(notebook) if cell.source.strip()]
    return f"code cell {count}, which begins `{code[count - 1].strip().splitlines()[0]}`"
