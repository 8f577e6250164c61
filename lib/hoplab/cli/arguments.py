"""What each subcommand accepts."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import hoplab
from hoplab.models.profiles import PROFILES, ROLES

SOURCE = "a file, a folder, or a name such as teaching or musique"


def parser() -> ArgumentParser:
    top = ArgumentParser(prog="hoplab", description="Learn, run and compare multi-hop retrieval methods.")
    top.add_argument("--version", action="version", version=f"hoplab {hoplab.__version__}")
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, module: str, summary: str, runs_models: bool = True) -> ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.set_defaults(run=_lazily(module, name))
        if runs_models:
            _model_options(sub)
        return sub

    lab = command("lab", "lab", "open the lessons in JupyterLab", runs_models=False)
    lab.add_argument("--folder", help="where to copy the lessons (outside a checkout: ./hoplab-lessons)")
    lab.add_argument("--no-browser", action="store_true", help="only print the address")
    lab.add_argument("--port", type=int)

    index = command("index", "commands", "index documents and save the index")
    index.add_argument("source", help=SOURCE)
    index.add_argument("--out", required=True, metavar="DIR")
    index.add_argument(
        "--method", action="append", help="build what this method needs (default: chain, matrag)"
    )
    index.add_argument("--cluster", metavar="ADDRESS", help="encode on this Ray cluster (HOST:PORT)")

    ask = command("ask", "commands", "answer a question, and show the evidence")
    ask.add_argument("question")
    where = ask.add_mutually_exclusive_group()
    where.add_argument("--corpus", default="teaching", metavar="SOURCE", help=f"{SOURCE} (default: teaching)")
    where.add_argument("--index", metavar="DIR", help="a saved index")
    ask.add_argument("--method", help="default: hiq-chain, or chain-rerank with --retrieval-only")
    _result_options(ask)

    evaluate = command("evaluate", "commands", "score methods on questions with known answers")
    evaluate.add_argument("dataset", help="teaching, hotpotqa, 2wiki, musique, or a question file")
    where = evaluate.add_mutually_exclusive_group()
    where.add_argument("--corpus", metavar="SOURCE", help=f"search these passages: {SOURCE}")
    where.add_argument("--index", metavar="DIR", help="search this saved index")
    evaluate.add_argument("--method", action="append", help="may be repeated (default: dense, matrag, chain)")
    evaluate.add_argument("--split", default="test", help="test, validation or dev")
    evaluate.add_argument("--limit", type=int, metavar="N", help="the first N questions only")
    evaluate.add_argument(
        "--save", metavar="FILE", help="each question's scores (.json), or the table (.csv, .md)"
    )
    evaluate.add_argument("--fresh", action="store_true", help="do not reuse the outcomes of an earlier run")
    evaluate.add_argument("--cluster", metavar="ADDRESS", help="run on this Ray cluster (HOST:PORT)")
    _result_options(evaluate)

    _reproduce_options(command("reproduce", "reproduce", "run the papers' experiments, beside their figures"))

    fit = command("fit", "commands", "fit the weights of chain to questions with known supporting passages")
    fit.add_argument("datasets", nargs="+", metavar="DATASET", help="names (their validation split) or files")
    fit.add_argument("--corpus", metavar="SOURCE", help="the documents that your own questions are about")
    fit.add_argument("--out", required=True, metavar="FILE", help="use it as: --method chain:FILE")
    fit.add_argument("--from-scratch", action="store_true", help="do not start from the shipped weights")

    command("doctor", "doctor", "what is installed, cached and reachable, and how to fix what is not")
    summary = "for instructors: fetch ahead, hand out, export slides, grade"
    _teaching_commands(commands.add_parser("teach", help=summary, description=summary))
    return top


def _teaching_commands(teach: ArgumentParser) -> None:
    commands = teach.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, summary: str, folder: str = "the folder to write") -> ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.set_defaults(run=_lazily("teach", name))
        sub.add_argument("folder", type=lambda text: Path(text).expanduser(), metavar="FOLDER", help=folder)
        return sub

    fetch = command("fetch", "gather the course's models and data, for machines with no network")
    fetch.add_argument("--no-benchmarks", action="store_true", help="only what the lessons need by default")
    fetch.add_argument("--data", metavar="DIR", help="copy the benchmarks' files from here (HOPLAB_DATA)")
    command("slides", "export each lesson as slides")
    handout = command("handout", "write the students' copy: no solutions, and the assignment for your seed")
    grade = command("grade", "run handed-in code; write marks and a leaderboard", "what was handed in")
    grade.add_argument("--out", type=Path, required=True, metavar="DIR")
    grade.add_argument("--lesson", metavar="NN", help="mark this lesson's exercises, not the assignment")
    grade.add_argument("--seconds", type=float, default=300, help="for each notebook (default: 300)")
    grade.add_argument("--memory", type=float, default=3, metavar="GB", help="likewise (default: 3)")
    for sub in (handout, grade):
        sub.add_argument("--seed", type=int, required=True, help="your secret number, of 12 digits or more")
        sub.add_argument("--profile", choices=("laptop", "static"), default="laptop", help="default: laptop")


def _model_options(command: ArgumentParser) -> None:
    group = command.add_argument_group(
        "models", "A model is a hub name, a local folder, ollama:MODEL or openai:MODEL@URL."
    )
    group.add_argument("--profile", choices=PROFILES, help="default: laptop")
    for role in ROLES:
        group.add_argument(
            f"--{role}", help="auto, cpu, cuda or mps" if role == "device" else f"replace the {role}"
        )
    command.add_argument(
        "--data", metavar="DIR", help="a folder that holds the benchmarks' files (HOPLAB_DATA)"
    )


def _reproduce_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("experiments", nargs="*", metavar="EXPERIMENT", help="matrag-2, hiq-6, ..., or all; none lists them")
    instead = command.add_mutually_exclusive_group().add_argument
    instead("--dry-run", action="store_true", help="only estimate the time, the calls and the tokens")
    instead("--stored", action="store_true", help="only show the results that come with hoplab")
    add("--dataset", dest="datasets", action="append", metavar="NAME", help="or a file; may be repeated")
    add("--method", dest="methods", action="append", metavar="ROW", help="only this row or group; likewise")
    add("--split", help="test, validation or dev (default: as in the paper)")
    add("--limit", type=int, metavar="N", help="N questions of each data set (default: all)")
    add("--answers", type=int, metavar="N", help="read only N of them (default: 100; paper profiles: all)")
    add("--samples", type=int, default=1, metavar="N", help="average N random samples of --limit questions")
    add("--seed", type=int, help="draw the questions at random (default: take the first)")
    add("--retrieval-only", action="store_true", help="leave out whatever needs the reader")
    add("--no-timings", dest="timings", action="store_false", help="leave out seconds, on a busy machine")
    add("--corpus", metavar="SOURCE", help="for hiq-1: more passages, or full for the paper's corpora")
    add("--fresh", dest="resume", action="store_false", help="do not reuse the outcomes of an earlier run")
    add("--out", metavar="DIR", help="where to write the results (default: hoplab-results/PROFILE)")
    add("--format", action="append", choices=["json", "csv", "md", "tex", "png"], help="default: all five")


def _result_options(command: ArgumentParser) -> None:
    command.add_argument("-k", "--k", type=int, default=5, help="how many passages (default: 5)")
    command.add_argument("--retrieval-only", action="store_true", help="find passages, but do not answer")
    command.add_argument("--json", action="store_true", help="print JSON")


def models(options: Namespace) -> dict[str, str]:
    """The models that the command line replaces."""
    return {role: name for role in ROLES if (name := getattr(options, role))}


def _lazily(module: str, function: str) -> Callable[[Namespace], int | None]:
    return lambda options: getattr(import_module(f"hoplab.cli.{module}"), function)(options)
