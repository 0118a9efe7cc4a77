"""Seeded tables with awkward names, and the runs that the pages are tested on."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

NAMES = {
    "plain": ("income", "age", "region", "opened", "outcome"),
    "chinese": ("月收入", "年龄", "地区", "开户日期", "违约"),
    "long": (
        "申请人最近十二个月在本行以及其他金融机构的平均每月可支配收入（人民币元）",
        "WWW_MMM_NUMBER_OF_YEARS_SINCE_THE_APPLICANT_FIRST_OPENED_AN_ACCOUNT_HERE",
        "the region in which the applicant has lived for the longest time",
        "第一次在本行开立任何类型账户的日期",
        "贷款发放后十二个月内是否出现过九十天以上的逾期",
    ),
    "hostile": ("</script><img src=x onerror=window.hit=1>", "=1+1", "{a}#$&", "<!--", "<b>y</b>"),
}
LEVELS = {
    "plain": ["north", "south", "east", "west", "centre", "isles"],
    "chinese": ["北京", "上海", "广州", "深圳", "成都", "西安"],
    "long": [f"新疆维吾尔自治区伊犁哈萨克自治州第{at}师团场" for at in range(6)],
    "hostile": ["<script>window.hit=1</script>", "甲<乙>&", "=A1", "<r>x</r>", "{0}", "a\"b'"],
}


def write_loans(names="plain", n_rows=600, n_classes=2, seed=0, path="loans.csv", shift=0.0):
    """With gaps, whole numbers, dates, weights and amounts. Returns the settings that read it."""
    rng, (income, age, region, opened, target) = np.random.default_rng(seed), NAMES[names]
    places = rng.integers(6, size=n_rows)
    table = pd.DataFrame(
        {
            income: (rng.lognormal(9 + shift, 0.6, n_rows)).round(2),
            age: rng.integers(18, 70, n_rows),
            region: np.array(LEVELS[names])[places],
            opened: np.datetime64("2023-01-01") + rng.integers(240, size=n_rows),
        }
    )
    risk = 12 - 1.3 * np.log(table[income]) - table[age] / 25 + places % 3 * 0.7
    risk += rng.logistic(size=n_rows) * 0.6
    labels = (
        ["否", "是"]
        if n_classes == 2 and names != "plain"
        else [*LEVELS[names], *"一二三四五六七八九十"]
    )
    table[target] = (1000 * risk).round(1)
    if n_classes:
        edges = np.quantile(risk, [0.8] if n_classes == 2 else np.arange(1, n_classes) / n_classes)
        table[target] = np.array(
            ["good", "bad"] if names == "plain" and n_classes == 2 else labels
        )[np.searchsorted(edges, risk)]
    table.loc[rng.random(n_rows) < 0.08, income] = np.nan
    table.assign(
        权重=rng.uniform(0.5, 2, n_rows).round(2), 金额=rng.integers(1, 99, n_rows) * 100
    ).to_csv(path, index=False)
    features = ",".join(f"'{name}'" for name in (income, age, region, opened))
    return [
        "dataset=file",
        f"dataset.path={path}",
        f"dataset.target={target}",
        f"dataset.features=[{features}]",
    ]


def report_of(screen):
    """The path that a command printed."""
    return Path(re.search(r"\S+report\.html", screen)[0]).absolute()
