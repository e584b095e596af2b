"""The least that sends a file of samples with the SDK: `generation.py` measures against it."""

import asyncio
import json
import sys
from pathlib import Path

from openai import AsyncOpenAI


async def main(url, path):
    client = AsyncOpenAI(base_url=url, max_retries=0)

    async def work(lines):
        for line in lines:
            record = json.loads(line)
            message = {"role": "user", "content": "\n".join([*record["docs"], record["question"]])}
            await client.chat.completions.create(
                model="gpt-4o", messages=[message], max_completion_tokens=200
            )

    with Path(path).open() as file:
        await asyncio.gather(*(work(file) for _ in range(32)))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
